"""Installs and removes the runtime: our own Python environment, with what training needs."""

import json
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ..errors import InputError
from ..files import claimed, replacing
from . import runtime, uv
from .downloads import download
from .events import Done, Failure
from .plans import PYTHON_VERSION, Plan, Request, make_plan
from .reporter import Reporter, Stopped
from .task import Task

MEGABYTE, GIGABYTE = 10**6, 10**9
PYTHON_BYTES = 35 * MEGABYTE  # about what uv downloads for a Python
# Unpacked, CUDA's libraries take about twice their wheels' size. The others take more, which the extra covers.
UNPACKED_FACTOR, UNPACKED_EXTRA = 2, GIGABYTE


class Installation(Task):
    """Does `work` in a thread, at once, and keeps the plan that it returns. Read its events as a Worker's.

    Where the work needs the network, in Blender check `bpy.app.online_access` first.
    """

    def __init__(self, work: Callable[[Reporter], Plan | None]) -> None:
        super().__init__()
        self.busy = True
        self.plan: Plan | None = None
        self._reporter = Reporter(self._events.put)

        def keep_plan() -> None:
            self.plan = work(self._reporter)

        self._thread = threading.Thread(target=lambda: self._events.put(outcome(keep_plan)), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Cancels it. What was downloaded is kept for the next try."""
        self._reporter.stopping = True
        self._thread.join(3 * uv.POLL_SECONDS)  # Blender may be quitting, and uv must not outlive it


def outcome(work: Callable[[], None]) -> Done | Failure:
    try:
        work()
    except Stopped:
        return Done({"stopped": True})
    except InputError as error:
        return Failure(str(error), bad_input=True)
    except Exception as error:  # whatever happens, the client is owed a last event
        return Failure(f"The runtime could not be installed: {error} (see {uv.log()})", bad_input=False)
    return Done({"stopped": False})


def plan_and_install(request: Request, reporter: Reporter) -> None:
    plan = make_plan(request, reporter)
    if plan.remark:
        reporter.note(plan.remark)
    install(plan, reporter)


def install(plan: Plan, reporter: Reporter) -> None:
    with _exclusively():
        if runtime.installed_build():  # by another Blender, since the plan was made
            return
        runtime.receipt().unlink(missing_ok=True)
        _delete("env", "cache")
        _check_room(runtime.folder(), room_needed(plan))
        if plan.folder is None:
            fill(_downloads(), plan, reporter)
        try:
            _set_up_python(reporter, offline=plan.folder is not None)
            _unpack(plan, reporter)
            base = _check(reporter)
        except BaseException:
            _delete("env", "cache")  # gigabytes that the next try could not use
            raise
        made = {"version": 1, "requirements": runtime.requirements(), "build": plan.build, "base": base}
        with replacing(runtime.receipt()) as stream:
            stream.write(json.dumps(made).encode())
        reporter.stage("Cleaning up")
        _delete("cache", "wheels")


def fill(folder: Path, plan: Plan, reporter: Reporter) -> None:
    """Downloads the plan's wheels, going on from where an earlier try ended."""
    missing = plan.missing_from(folder)
    _check_room(folder, missing)
    reporter.stage(f"Downloading ({in_words(missing)})")
    done = 0
    for wheel in plan.wheels:
        before = done - wheel.bytes_in(folder)
        download(wheel, folder, partial(_advance, reporter, missing, before))
        done = before + wheel.size


def remove(reporter: Reporter) -> None:
    """Deletes our own environment, finished or not. Close any Worker that uses it first."""
    reporter.stage("Removing")
    try:
        with _exclusively():
            runtime.receipt().unlink(missing_ok=True)
            if runtime.folder().exists():
                shutil.rmtree(runtime.folder())
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be removed: {error.strerror}") from error


def download_size(plan: Plan) -> int:
    return 0 if plan.folder else plan.missing_from(_downloads()) + PYTHON_BYTES


def room_needed(plan: Plan) -> int:
    return download_size(plan) + UNPACKED_FACTOR * plan.size + UNPACKED_EXTRA


def describe(plan: Plan) -> str:
    cost = "no download" if plan.folder else f"a download of {in_words(download_size(plan))}"
    return f"The runtime for {plan.purpose} needs {cost}, and {in_words(room_needed(plan))} of disk."


def in_words(size: int) -> str:
    return f"{size / GIGABYTE:.1f} GB" if size >= GIGABYTE else f"{size / MEGABYTE:.0f} MB"


def _set_up_python(reporter: Reporter, offline: bool) -> None:
    reporter.stage("Setting up Python")
    create = [uv.find_uv(), "venv", "--no-project", str(runtime.folder() / "env"), *["--offline"] * offline]
    try:
        uv.run([*create, "--managed-python", "--python", PYTHON_VERSION], reporter)
    except uv.InstallError:
        # With no Python to download, the environment rests on Blender's, which it only reads.
        _delete("env")
        uv.run([*create, "--python", sys.executable], reporter)


def _unpack(plan: Plan, reporter: Reporter) -> None:
    """A wheel at a time, since uv tells no progress."""
    reporter.stage("Unpacking")
    command = [uv.find_uv(), "pip", "install", "--offline", "--no-deps", "--python", str(runtime.own_python())]
    # From within the folder, since uv reads a wheel's path as a requirement, which a "#" would end.
    command += ["--no-config", "--directory", str((plan.folder or _downloads()).absolute())]
    done = 0
    for wheel in plan.wheels:
        uv.run([*command, f"./{wheel.name}"], reporter)
        _advance(reporter, plan.size, done, wheel.size)
        done += wheel.size


def _check(reporter: Reporter) -> str:
    """Loads the libraries, and returns a file that is there as long as the Python beneath the environment is."""
    reporter.stage("Checking")
    script = f"import os, {', '.join(runtime.TRAINING_MODULES)}; print(os.__file__)"
    return uv.run([runtime.own_python(), "-I", "-X", "utf8", "-c", script], reporter).splitlines()[-1]


def _advance(reporter: Reporter, total: int, before: int, more: int) -> None:
    reporter.progress_or_stop(max(0, before + more) // MEGABYTE, max(1, total // MEGABYTE))


def _check_room(folder: Path, needed: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if (free := shutil.disk_usage(folder).free) < needed:
        raise InputError(f"{folder}: the disk has {in_words(free)} free, and this needs {in_words(needed)}")


def _downloads() -> Path:
    return runtime.folder() / "wheels"


def _delete(*names: str) -> None:
    for name in names:
        shutil.rmtree(runtime.folder() / name, ignore_errors=True)


@contextmanager
def _exclusively() -> Iterator[None]:
    with claimed(runtime.folder()) as is_ours:
        if not is_ours:
            raise InputError("Another Blender is installing or removing the runtime. Try again when it has finished")
        yield
