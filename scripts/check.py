"""Lint, types, import order and tests. Sets up what it needs. Arguments go to pytest, in place of the whole check."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import environment

SIDE_BY_SIDE = 2  # most tests use one core


def checks() -> dict[str, list[str]]:
    """The quick ones first, then the longest."""
    python, oldest = sys.executable, str(environment.oldest_blender_python())
    pytest = ["-m", "pytest", "-q", "-p", "no:cacheprovider"]
    apart = ["tests/blender", "tests/raster"]
    return {
        "lint": [python, "-m", "ruff", "check"],
        "format": [python, "-m", "ruff", "format", "--check"],
        "import order": [str(Path(python).with_name("lint-imports")), "--no-cache"],
        "tests": [python, *pytest, *(f"--ignore={folder}" for folder in apart)],
        **{folder: [python, *pytest, folder] for folder in apart},
        "tests in the oldest Blender": [oldest, *pytest, "tests/blender", "tests/packaging/test_zip.py"],
        "types": [python, "-m", "mypy"],
    }


def passes(name: str, command: list[str]) -> bool:
    began, variables = time.monotonic(), dict(os.environ)
    variables.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of the tests' many processes compiles torch anew
    if "oldest" in name:  # that interpreter has no torch
        variables["SPLATSMITH_PYTHON"] = sys.executable
    done = subprocess.run(
        command, cwd=environment.ROOT, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
    )
    verdict = "FAILED" if done.returncode else "passed"
    sys.stdout.buffer.write(f"== {name}: {verdict} in {time.monotonic() - began:.0f} s\n".encode() + done.stdout)
    sys.stdout.flush()
    return not done.returncode


def main() -> None:
    if sys.argv[1:]:
        environment.run(sys.executable, "-m", "pytest", *sys.argv[1:])
        return
    commands = checks()
    with ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
        results = dict(zip(commands, pool.map(passes, commands, commands.values())))
    if failed := [name for name, passed in results.items() if not passed]:
        sys.exit(f"Failed: {', '.join(failed)}")
    print("All checks passed.")


if __name__ == "__main__":
    environment.enter()
    main()
