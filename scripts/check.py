"""Lint, types, import order and tests. Sets up what it needs. Arguments go to pytest, in place of the whole check."""

import sys
from pathlib import Path

import environment


def main() -> None:
    python = Path(sys.executable)
    if sys.argv[1:]:
        environment.run(python, "-m", "pytest", *sys.argv[1:])
        return
    environment.run(python, "-m", "ruff", "check")
    environment.run(python, "-m", "ruff", "format", "--check")
    environment.run(python, "-m", "mypy")
    environment.run(python.with_name("lint-imports"), "--no-cache")
    environment.run(python, "-m", "pytest")
    in_blender = ["tests/blender", "tests/packaging/test_zip.py"]
    environment.run(environment.oldest_blender_python(), "-m", "pytest", *in_blender, SPLATSMITH_PYTHON=str(python))
    print("All checks passed.")


if __name__ == "__main__":
    environment.enter()
    main()
