"""Sets up .venv on a fresh machine, starting from any Python 3.9 or later. A script that needs it begins so:

    import environment

    if __name__ == "__main__":
        environment.enter()  # from here on, this is .venv's Python 3.13, with bpy, torch and splatsmith
        main()

So a script's top level imports only the standard library, and keeps to the syntax of Python 3.9.
Run by itself, this only sets up; with --lock, it first writes requirements.txt anew.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LOCK = ROOT / "requirements.txt"
BUNDLED = ROOT / "wheels" / "requirements.txt"
PYTHON_VERSION = (ROOT / ".python-version").read_text().strip()
OLDEST_BPY = "bpy==5.2.6"


def enter() -> None:
    """Sets up .venv if needed, and runs the calling script again in it, unless it already runs there."""
    python = main_python()
    if python.parent.parent.samefile(sys.prefix):
        return
    command = [str(python), *sys.argv]
    if sys.platform == "win32":  # there, exec returns to the shell at once
        sys.exit(subprocess.call(command))
    os.execv(python, command)


def main_python() -> Path:
    """The interpreter of .venv, which has the product and every development tool."""
    return _set_up(".venv", ["-r", LOCK, "-r", BUNDLED])


def oldest_blender_python() -> Path:
    """An interpreter like the oldest Blender we support: its bpy, the bundled wheels and pytest, and no torch."""
    return _set_up(".venv-oldest-blender", [OLDEST_BPY, "pytest", "hypothesis", "-r", BUNDLED])


def run(*command: str | Path) -> None:
    """Runs a command in the repository's root, and ends this script if it fails."""
    words = [str(word) for word in command]
    if status := subprocess.call(words, cwd=ROOT):
        sys.exit(f"Failed with status {status}: {' '.join(words)}")


def _set_up(name: str, requirements: list[str | Path]) -> Path:
    folder = ROOT / name
    python = _program(folder, "python")
    # Written last, so that an interrupted set-up is taken up again.
    stamp = folder / "set-up-from"
    inputs = [path.read_bytes() for path in (LOCK, BUNDLED, ROOT / "pyproject.toml")]
    digest = hashlib.sha256(repr([inputs, requirements]).encode()).hexdigest()
    if python.exists() and stamp.exists() and stamp.read_text() == digest:
        return python

    print(f"Setting up {name}", file=sys.stderr)
    uv = _uv()
    if not python.exists():
        run(uv, "venv", "--clear", "--no-project", "--python", _base_python(), folder)
    run(uv, "pip", "install", "--python", python, *requirements)
    run(uv, "pip", "install", "--python", python, "--no-deps", "--editable", ROOT)
    stamp.write_text(digest)
    return python


def _base_python() -> str | Path:
    """What to ask uv for. It looks on PATH and otherwise downloads, but does not know pyenv's folder."""
    if sysconfig.get_python_version() == PYTHON_VERSION:
        return sys.executable
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    return max(pyenv.glob(f"versions/{PYTHON_VERSION}.*[0-9]/bin/python"), default=None) or PYTHON_VERSION


def _uv() -> Path:
    folder = ROOT / ".venv-uv"
    for candidate in (_program(ROOT / ".venv", "uv"), _program(folder, "uv")):
        if candidate.exists():
            return candidate
    venv.create(folder, with_pip=True, clear=True, symlinks=sys.platform != "win32")
    run(_program(folder, "python"), "-m", "pip", "install", "--quiet", "--constraint", BUNDLED, "uv")
    return _program(folder, "uv")


def _program(folder: Path, name: str) -> Path:
    return folder / (f"Scripts/{name}.exe" if sys.platform == "win32" else f"bin/{name}")


def _lock() -> None:
    """Keeps the versions that requirements.txt already has, where they still fit."""
    options = ["--universal", "--python-version", PYTHON_VERSION, "--no-annotate", "--no-header", "--quiet"]
    run(_uv(), "pip", "compile", "pyproject.toml", BUNDLED, "--group", "dev", *options, "--output-file", LOCK)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Set up .venv.")
    parser.add_argument("--lock", action="store_true", help="pin the dependencies in requirements.txt first")
    if parser.parse_args().lock:
        _lock()
    print(main_python())
