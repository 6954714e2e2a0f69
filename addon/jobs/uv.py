"""Running the bundled uv, and the Python that it sets up, so that they can be cancelled."""

import contextlib
import importlib.metadata
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import runtime
from .reporter import Reporter, Stopped

POLL_SECONDS = 0.1


class InstallError(Exception):
    """A step failed. The message gives the cause."""


def find_uv() -> str:
    """Blender leaves a wheel's programs where uv's own search does not look, and not executable."""
    try:
        files = importlib.metadata.files("uv") or []
    except importlib.metadata.PackageNotFoundError as error:
        raise InstallError("this Python lacks the package uv, which the add-on's zip bundles") from error
    program = next(Path(file.locate()) for file in files if file.name in ("uv", "uv.exe"))
    if not os.access(program, os.X_OK):
        program.chmod(0o755)
    return str(program)


def log() -> Path:
    return runtime.home() / "logs" / "install.log"


def run(command: Sequence[str | Path], reporter: Reporter, text: str = "") -> str:
    """Gives it `text` to read, and returns its output. Its errors go to the log."""
    variables = {
        "UV_SYSTEM_CERTS": "1",  # a studio's proxy is known to the system's certificates only
        "MACOSX_DEPLOYMENT_TARGET": "14.0",  # pycolmap's oldest; uv assumes an older one when it plans for another Mac
        **runtime.environment_for(runtime.own_python()),
        "UV_CACHE_DIR": str(runtime.folder() / "cache"),
        "UV_PYTHON_INSTALL_DIR": str(runtime.folder() / "python"),
        "UV_LINK_MODE": "hardlink",  # the cache is deleted afterwards, which a user's "symlink" would not survive
        "NO_COLOR": "1",
    }
    log().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        given.write(text.encode())
        given.seek(0)
        streams: dict[str, Any] = {"stdin": given, "stdout": output, "stderr": errors}
        with subprocess.Popen(command, cwd=runtime.home(), env=variables, **streams, **runtime.IN_BACKGROUND) as child:
            try:
                _wait(child, reporter)
            finally:
                child.kill()
        output.seek(0)
        errors.seek(0)
        said = errors.read().decode(errors="replace")
        with contextlib.suppress(OSError), log().open("a", encoding="utf-8") as stream:  # the disk may be full
            stream.write(f"> {subprocess.list2cmdline(command)}\n{said}")
        if child.returncode:
            raise InstallError(_cause(said) or f"{command[0]} ended with status {child.returncode}")
        return output.read().decode()


def _wait(child: subprocess.Popen[bytes], reporter: Reporter) -> None:
    while reporter.keep_going():
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(POLL_SECONDS)
            return
    raise Stopped


def _cause(said: str) -> str:
    """uv states what failed, and then a chain of causes down to the root. Python ends with the cause."""
    lines = [line.strip() for line in said.strip().splitlines()]
    failed = [line.removeprefix("error: ") for line in lines if line.startswith("error: ")]
    causes = [line.removeprefix("cause: ") for line in lines if line.startswith("cause: ")]
    return ": ".join(failed[:1] + causes[-1:] or lines[-1:]).removesuffix(".")
