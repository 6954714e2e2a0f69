"""Which interpreter trains, and how it is started. installer.py makes one where there is none."""

import importlib.util
import json
import os
import re
import signal
import site
import subprocess
import sys
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..launch import PACKAGE_FOLDER, PARENT, python_command

# What training needs beyond the bundled wheels.
TRAINING_MODULES = ("torch", "ziglang", "scipy", "psutil")
TRAINING_COMMANDS = ("train", "render", "eval")
INSTALL_COMMAND = "blender --online-mode -c splatsmith install-runtime"
OFFLINE = "SPLATSMITH_OFFLINE"  # the variable that tells a command of Blender's online-access setting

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
def project() -> dict[str, Any]:
    return dict(tomllib.loads((PACKAGE_FOLDER / "pyproject.toml").read_text("utf-8"))["project"])


def requirements() -> list[str]:
    """With USD, since `blender -c` runs in the runtime, out of reach of Blender's own."""
    return [*project()["dependencies"], *project()["optional-dependencies"]["usd"]]


def package_name(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0].lower().replace("_", "-")


def installed_build() -> str | None:
    """None unless our own environment is complete, and has all that this version of the add-on needs."""
    try:
        made = json.loads(receipt().read_bytes())
    except (OSError, ValueError):
        return None
    if made["version"] == 1 and own_python().exists() and Path(made["base"]).exists():
        return made["build"] if set(requirements()) <= set(made["requirements"]) else None
    return None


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
    return own_python() if installed_build() else None


def environment_for(python: Path | None) -> dict[str, str]:
    """The variables for a child interpreter. Blender's bundled wheels go to Blender's own Python, and no other."""
    variables, is_this_one = dict(os.environ), python in (None, Path(sys.executable))
    if sys.flags.ignore_environment or not is_this_one:  # Blender ignores them: they are meant for some other Python
        variables.pop("PYTHONPATH", None)
        variables.pop("PYTHONHOME", None)
    if is_this_one:
        found_anyway = site.getsitepackages()
        added = [entry for entry in sys.path if Path(entry).name == "site-packages" and entry not in found_anyway]
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [*added, variables.get("PYTHONPATH")]))
        if not site.ENABLE_USER_SITE:
            variables["PYTHONNOUSERSITE"] = "1"
    return variables


def run_command_line(arguments: list[str], preferred: str = "", online: bool = True) -> int:
    """`splatsmith ARGUMENTS` for `blender -c`, whose own process must not load torch. Returns the exit status."""
    command = arguments[0] if arguments else ""
    try:
        python = None if command == "install-runtime" else find_python(preferred)
        if python is None and command in TRAINING_COMMANDS and not {"-h", "--help"} & set(arguments):
            raise InputError(
                f"{command} needs the runtime. Run `{INSTALL_COMMAND}`, or press Install Runtime in the Splats tab"
            )
    except InputError as error:
        print(f"splatsmith: {error}", file=sys.stderr)
        return 2
    variables = environment_for(python) | {OFFLINE: "" if online else "1", PARENT: str(os.getpid())}
    with subprocess.Popen(python_command("addon.worker.cli", python) + arguments, env=variables) as child:
        # A render farm ends a job by ending Blender, and knows nothing of the child.
        previous = signal.signal(signal.SIGTERM, lambda *_: child.terminate())
        try:
            return _exit_status(child)
        finally:
            signal.signal(signal.SIGTERM, previous or signal.SIG_DFL)


def _exit_status(child: subprocess.Popen[bytes]) -> int:
    while True:
        try:
            status = child.wait()
        except KeyboardInterrupt:  # the child got it too, and is saving its result
            continue
        if status >= 2**31:  # a crash on Windows, whose code does not fit the C int that Blender takes
            return 1
        return 128 - status if status < 0 else status
