"""Installs and removes the runtime: our own Python environment, with what training needs."""

import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

from ..errors import InputError
from ..files import replacing
from ..launch import PACKAGE_FOLDER
from . import runtime
from .builds import Build, builds_for, find_card
from .events import Done, Event, Failure
from .reporter import Reporter, Stopped
from .task import Task

PYTHON_VERSION = "3.13"


class Installation(Task):
    """Starts installing at once. Read its events as a Worker's; Done has "stopped", and "python" if it was not.

    It downloads, so in Blender check `bpy.app.online_access` first. `requirements` replace the product's.
    """

    def __init__(self, requirements: list[str] | None = None) -> None:
        super().__init__()
        self.busy = True
        self.log = runtime.home() / "logs" / "install.log"
        self._requirements = requirements or runtime.requirements()
        self._reporter = Reporter(self._events.put)
        self._process: subprocess.Popen[str] | None = None
        threading.Thread(target=lambda: self._events.put(self._outcome()), daemon=True).start()

    def stop(self) -> None:
        """Cancels it. What was downloaded is kept for the next try."""
        self._reporter.stopping = True
        if self._process:
            self._process.terminate()

    def _outcome(self) -> Event:
        try:
            self._install()
        except Stopped:
            return Done({"stopped": True})
        except subprocess.CalledProcessError as error:
            return Failure(f"The runtime could not be installed: {error.output} (see {self.log})", bad_input=False)
        except Exception as error:  # whatever happens, the client is owed a last event
            return Failure(f"The runtime could not be installed: {error}", bad_input=False)
        return Done({"stopped": False, "python": str(runtime.own_python())})

    def _install(self) -> None:
        uv, python = find_uv(), str(runtime.own_python())
        runtime.receipt().unlink(missing_ok=True)
        runtime.folder().mkdir(parents=True, exist_ok=True)
        self.log.parent.mkdir(exist_ok=True)
        self.log.write_bytes(b"")

        self._reporter.stage("Setting up Python")
        create = [uv, "venv", "--clear", "--no-project", str(runtime.folder() / "env"), "--python"]
        try:
            self._run([*create, PYTHON_VERSION])
        except subprocess.CalledProcessError:
            # Where only PyPI is in reach, Blender's own Python serves, until an upgrade takes its folder away.
            self._run([*create, sys.executable])

        self._reporter.stage("Downloading packages")
        self._install_packages([uv, "pip", "install", "--python", python, *_pinned(self._requirements)])

        self._reporter.stage("Checking the installation")
        self._run([uv, "pip", "check", "--python", python])
        base = dict(re.findall(r"(?m)^(.*?) = (.*)$", (runtime.folder() / "env/pyvenv.cfg").read_text("utf-8")))["home"]
        shutil.rmtree(runtime.folder() / "cache", ignore_errors=True)
        with replacing(runtime.receipt()) as stream:
            stream.write(json.dumps({"version": 1, "requirements": self._requirements, "base": base}).encode())

    def _install_packages(self, command: list[str]) -> None:
        def install(build: Build) -> None:
            backend = ["--torch-backend", build.backend] if build.backend else []
            self._run([*command, *build.cuda_packages, *backend])

        card = find_card()
        *preferred, last = builds_for(sys.platform, card)
        if card and not last.cupy:
            self._reporter.note("The NVIDIA driver is too old to train on the card. Update it and install again.")
        for build in preferred:
            try:
                install(build)
                return
            except subprocess.CalledProcessError:
                self._reporter.note("PyTorch's own index gave no torch, so the larger build comes from PyPI.")
        install(last)

    def _run(self, command: list[str]) -> None:
        """Runs uv, turning its account of the large downloads into progress."""
        variables = {
            "UV_CACHE_DIR": str(runtime.folder() / "cache"),
            "UV_SYSTEM_CERTS": "1",  # a studio's proxy is known to the system's certificates only
            **runtime.environment_for(runtime.own_python()),
            "UV_PYTHON_INSTALL_DIR": str(runtime.folder() / "python"),
            "NO_COLOR": "1",
        }
        downloads, lines = Downloads(), []
        with (
            self.log.open("a", encoding="utf-8", buffering=1) as log,
            subprocess.Popen(
                command,
                cwd=runtime.folder(),
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                **runtime.IN_BACKGROUND,
            ) as self._process,
        ):
            if self._reporter.stopping:
                self._process.terminate()
            for line in self._process.stdout or ():
                log.write(line)
                lines.append(line.strip())
                if downloads.follow(line):
                    self._reporter.progress(downloads.done, downloads.total)
        if self._reporter.stopping:
            raise Stopped
        if self._process.returncode:
            # uv states what failed, and then a chain of causes down to the root.
            failed = [line.removeprefix("error: ") for line in lines if line.startswith("error: ")]
            causes = [line.removeprefix("cause: ") for line in lines if line.startswith("cause: ")]
            reason = ": ".join(failed[:1] + causes[-1:] or lines[-1:])
            raise subprocess.CalledProcessError(self._process.returncode, command, reason)


class Downloads:
    """Megabytes fetched, going by uv's lines "Downloading torch (512.3MiB)" and "Downloaded torch"."""

    def __init__(self) -> None:
        self.done = self.total = 0
        self._sizes: dict[str, int] = {}

    def follow(self, line: str) -> bool:
        if match := re.match(r"\s*Downloading (\S+) .*\(([\d.]+)([MG])iB\)", line):
            self._sizes[match[1]] = round(float(match[2]) * (1024 if match[3] == "G" else 1))
            self.total += self._sizes[match[1]]
        elif match := re.match(r"\s*Downloaded (\S+)", line):
            self.done += self._sizes.pop(match[1], 0)
        return match is not None


def remove() -> None:
    """Deletes our own environment, finished or not. Close any Worker that uses it first."""
    try:
        runtime.receipt().unlink(missing_ok=True)
        if runtime.folder().exists():
            shutil.rmtree(runtime.folder())
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be removed: {error.strerror}") from error


def _pinned(requirements: list[str]) -> list[str]:
    """The versions that this release was tested with. Not torch's, since each index has versions of its own."""
    lock = (PACKAGE_FOLDER / "requirements.txt").read_text("utf-8")
    pins = dict(re.findall(r"^([\w.-]+)(==[\w.]+)", lock, re.MULTILINE))
    del pins["torch"]
    return [wanted + pins.get(wanted, "") for wanted in requirements]


def find_uv() -> str:
    """Blender leaves a wheel's programs where uv's own search does not look, and not executable."""
    files = importlib.metadata.files("uv") or []
    program = next(Path(file.locate()) for file in files if file.name in ("uv", "uv.exe"))
    if not os.access(program, os.X_OK):
        program.chmod(0o755)
    return str(program)
