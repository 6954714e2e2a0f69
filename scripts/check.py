"""Lint, types, import order and tests. Sets up what it needs. Arguments go to pytest, in place of the whole check."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import environment

SIDE_BY_SIDE = 2  # most tests use one core


@dataclass(frozen=True)
class Check:
    command: list[str]
    variables: dict[str, str] = field(default_factory=dict)


def checks() -> dict[str, Check]:
    """The quick ones first, then the longest."""
    python, oldest = sys.executable, str(environment.oldest_blender_python())
    pytest = ["-m", "pytest", "-q", "-p", "no:cacheprovider"]
    apart = ["tests/blender", "tests/raster"]
    return {
        "lint": Check([python, "-m", "ruff", "check"]),
        "format": Check([python, "-m", "ruff", "format", "--check"]),
        "import order": Check([str(Path(python).with_name("lint-imports")), "--no-cache"]),
        "tests": Check([python, *pytest, *(f"--ignore={folder}" for folder in apart)]),
        **{folder: Check([python, *pytest, folder]) for folder in apart},
        "tests in the oldest Blender": Check(
            [oldest, *pytest, "tests/blender", "tests/packaging/test_zip.py"],
            {"SPLATSMITH_PYTHON": python},  # that interpreter has no torch
        ),
        "types": Check([python, "-m", "mypy"]),
    }


def passes(name: str, check: Check) -> bool:
    began, variables = time.monotonic(), os.environ | check.variables
    done = subprocess.run(
        check.command, cwd=environment.ROOT, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    verdict = "FAILED" if done.returncode else "passed"
    sys.stdout.buffer.write(f"== {name}: {verdict} in {time.monotonic() - began:.0f} s\n".encode() + done.stdout)
    sys.stdout.flush()
    return not done.returncode


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of the tests' many processes compiles torch anew
    if sys.argv[1:]:
        environment.run(sys.executable, "-m", "pytest", *sys.argv[1:])
        return
    wanted = checks()
    with ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
        results = dict(zip(wanted, pool.map(passes, wanted, wanted.values())))
    if failed := [name for name, passed in results.items() if not passed]:
        sys.exit(f"Failed: {', '.join(failed)}")
    print("All checks passed.")


if __name__ == "__main__":
    environment.enter()
    main()
