"""Starting one of our own modules in a fresh interpreter."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any, TextIO

PACKAGE_FOLDER = Path(__file__).resolve().parent.parent
PARENT = "SPLATSMITH_PARENT"  # the variable that gives a `blender -c` command Blender's process id

# The folder may have any name and is not on sys.path in Blender. Its parent stays off the path too, since whatever
# lies beside an installed add-on could shadow a library.
_BOOTSTRAP = """\
import importlib, importlib.util, sys
entry, module = sys.argv.pop(1), sys.argv.pop(1)
spec = importlib.util.spec_from_file_location("splatsmith", entry)
sys.modules["splatsmith"] = package = importlib.util.module_from_spec(spec)
spec.loader.exec_module(package)
sys.exit(importlib.import_module("splatsmith." + module).main())
"""


def python_command(module: str, python: Path | None = None) -> list[str]:
    """The command that runs `main()` of a module such as "addon.worker.entry", from this very copy of the code.

    Arguments appended to it arrive as `sys.argv[1:]`, and what `main` returns is the exit status.
    """
    # UTF-8 as in Blender: on Windows, printing a name into a file or a pipe would otherwise fail outside its code page.
    options = ["-P", "-X", "utf8"]
    return [str(python or sys.executable), *options, "-c", _BOOTSTRAP, str(PACKAGE_FOLDER / "__init__.py"), module]


def one_thread_in(folder: Path) -> dict[str, Any]:
    """Popen's arguments for a process with no window, whose matrix products keep to the thread that asks for them."""
    limits = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
    variables = os.environ | dict.fromkeys(limits, "1")
    return {"cwd": folder, "env": variables, "creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0)}


def take_pipes() -> tuple[TextIO, TextIO]:
    """In a process so started, its parent's pipes. From then on, what anything else prints goes to stderr.

    Native libraries print, and on Windows hang on a stdin that is being read.
    """
    incoming, outgoing = os.fdopen(os.dup(0), encoding="ascii"), os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return incoming, outgoing
