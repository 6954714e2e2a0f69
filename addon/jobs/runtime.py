"""Which interpreter trains, and how it is started. installer.py makes one where there is none."""

import importlib.util
import json
import os
import site
import subprocess
import sys
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..launch import PACKAGE_FOLDER, python_command

# What training needs beyond the bundled wheels.
TRAINING_MODULES = ("torch", "ziglang", "scipy", "platformdirs", "psutil", "tqdm")

# Popen's arguments for a process with no window, which a Ctrl+C meant for Blender does not reach.
IN_BACKGROUND: dict[str, Any]
if sys.platform == "win32":
    IN_BACKGROUND = {"creationflags": subprocess.CREATE_NO_WINDOW}
else:
    IN_BACKGROUND = {"start_new_session": True}


def home() -> Path:
    """Our per-user folder. It outlives Blender upgrades, and is short, since torch's paths are long for Windows."""
    if chosen := os.environ.get("SPLATSMITH_HOME"):
        return Path(chosen).absolute()
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"], "Splatsmith")
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/Splatsmith"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "splatsmith")


def folder() -> Path:
    """Everything that the installer writes lies in here."""
    return home() / "runtime"


def own_python() -> Path:
    return folder() / "env" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def receipt() -> Path:
    """The installer writes this last, so an interrupted install has none. It lists what was installed, and on what."""
    return folder() / "installed.json"


@cache
def requirements() -> list[str]:
    project = tomllib.loads((PACKAGE_FOLDER / "pyproject.toml").read_text("utf-8"))["project"]
    return list(project["dependencies"])


def is_installed() -> bool:
    """Whether our own environment is complete, and has all that this version of the add-on needs."""
    try:
        made = json.loads(receipt().read_bytes())
    except (OSError, ValueError):
        return False
    return own_python().exists() and Path(made["base"]).exists() and set(requirements()) <= set(made["requirements"])


def find_python(preferred: str = "") -> Path | None:
    """The interpreter that trains, or None if the runtime has to be installed first. Quick enough for a panel.

    The first of: `preferred` (from the add-on's preferences), the SPLATSMITH_PYTHON variable, this interpreter
    if it has the packages, our own environment. InputError if one of the first two names no file.
    """
    if chosen := preferred or os.environ.get("SPLATSMITH_PYTHON"):
        python = Path(chosen).expanduser().absolute()  # not resolved: a virtual environment's python is a link
        if not python.is_file():
            raise InputError(f"{python}: the Python chosen for training is not a file")
        return python
    if all(importlib.util.find_spec(module) for module in TRAINING_MODULES):
        return Path(sys.executable)
    return own_python() if is_installed() else None


def environment_for(python: Path | None) -> dict[str, str]:
    """The variables for a child interpreter. Blender's bundled wheels go to Blender's own Python, and no other."""
    variables = dict(os.environ)
    if python in (None, Path(sys.executable)):
        found_anyway = site.getsitepackages()
        added = [entry for entry in sys.path if Path(entry).name == "site-packages" and entry not in found_anyway]
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [*added, variables.get("PYTHONPATH")]))
    else:
        variables.pop("PYTHONPATH", None)
        variables.pop("PYTHONHOME", None)
    return variables


def run_command_line(arguments: list[str], preferred: str = "") -> int:
    """`splatsmith ARGUMENTS` for `blender -c`, whose own process must not load torch. Returns the exit status."""
    try:
        python = find_python(preferred)
    except InputError as error:
        print(f"splatsmith: {error}", file=sys.stderr)
        return 2
    with subprocess.Popen(python_command("addon.worker.cli", python) + arguments, env=environment_for(python)) as child:
        while True:
            try:
                return child.wait()
            except KeyboardInterrupt:  # the child got it too, and is saving its result
                continue
