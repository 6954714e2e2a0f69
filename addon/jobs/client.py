"""Runs jobs in a worker process.

with Worker(runtime.find_python(), warm=True) as worker:
    worker.submit(job)
    for event in worker.events():  # or worker.poll(), from a timer
        ...
"""

import contextlib
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import BinaryIO, Self
from weakref import WeakSet

from ..errors import InputError
from ..files import clear_old
from ..launch import python_command
from . import runtime, watchdog
from .events import Done, Failure, Note
from .jobs import Job
from .task import Task
from .wire import GREETING, Order, decode, encode

LOG_DAYS = 7

_workers: WeakSet["Worker"] = WeakSet()


class Worker(Task):
    """A process that does one job at a time. It ends, after a checkpoint, when it is closed or this process ends.

    `python` is the interpreter; None means this one, with Blender's bundled wheels. `warm` imports torch at once,
    ahead of the first job.
    """

    def __init__(self, python: Path | None = None, warm: bool = False) -> None:
        super().__init__()
        command = python_command("addon.worker.entry", python) + ["--warm"] * warm
        try:
            log, self.log = _new_log()
            with os.fdopen(log, "wb") as stream:
                self._process = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=stream,
                    env=runtime.environment_for(python),
                    encoding="ascii",
                    errors="replace",
                    bufsize=1,
                    **runtime.IN_BACKGROUND,
                )
                self._guard = _start_guard(self._process, stream)
        except OSError as error:
            raise InputError(f"{error.filename or command[0]}: cannot start the worker: {error.strerror}") from error
        self._lock = threading.Lock()
        self._owes_last_event = False
        self._ended = self._stopping = self._heard = self._was_stuck = False
        _workers.add(self)
        self._end_watch = watchdog.watch(self._is_getting_on, self._is_to_stop, self._warn, self._kill)
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        """False once the process has ended or was closed. Make a new Worker then."""
        return not self._ended and self._process.stdin is not None and not self._process.stdin.closed

    def submit(self, job: Job) -> None:
        if self.busy:
            raise RuntimeError("the worker's last job has events that were not read")
        self.busy, self._stopping, self._heard = True, False, True
        with self._lock:
            self._owes_last_event = True
        self._write(job)
        self._fail_if_ended()

    def pause(self) -> None:
        self._write(Order("pause"))

    def resume(self) -> None:
        self._write(Order("resume"))

    def stop(self) -> None:
        """Ends the job early. Its Done event says what was kept, and has "stopped" set.

        A job that is stuck is killed within a minute, and ends with a Failure.
        """
        self._stopping = True
        self._write(Order("stop"))

    def close(self, wait: float | None = 0.0) -> None:
        """Stops the job, if any, and ends the process. Waits for that up to `wait` seconds; None is no limit."""
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(wait)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close(wait=None)

    def _write(self, message: Job | Order) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):  # it has ended or was closed, which the listener reports
            self._process.stdin.write(encode(message) + "\n")

    def _is_getting_on(self) -> bool:
        heard, self._heard = self._heard, False
        return heard or (self.alive and not self._owes_last_event)

    def _is_to_stop(self) -> bool:
        return self._stopping or not self.alive

    def _warn(self) -> None:
        with self._lock:
            if self._owes_last_event:
                self._events.put(Note(watchdog.SEEMS_STUCK))

    def _kill(self) -> None:
        self._was_stuck = True
        self._process.kill()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                if line.endswith(GREETING):
                    break
            for line in lines:
                if not line.endswith("\n"):  # it died while writing
                    break
                self._heard = True
                if line == watchdog.PULSE:
                    continue
                event = decode(line)
                with self._lock:
                    self._owes_last_event = not isinstance(event, Done | Failure)
                    self._events.put(event)
        self._process.wait()
        self._end_watch()
        self._guard.communicate()
        self._ended = True
        self._fail_if_ended()

    def _fail_if_ended(self) -> None:
        with self._lock:
            if self._ended and self._owes_last_event:
                self._owes_last_event = False
                status = self._process.returncode
                cause = "was killed, perhaps for lack of memory" if status == -9 else f"ended with status {status}"
                message = watchdog.WAS_STUCK if self._was_stuck else f"The worker {cause}"
                self._events.put(Failure(f"{message}. The log is {self.log}", bad_input=False))


def close_workers(wait: float) -> None:
    """Ends every one that this process started: Windows deletes no library that is in use."""
    for worker in list(_workers):
        worker.close(wait)


def _start_guard(worker: subprocess.Popen[str], log: BinaryIO) -> subprocess.Popen[bytes]:
    script = [sys.executable, "-I", "-S", Path(__file__).with_name("guard.py")]
    command = list(map(str, [*script, worker.pid, watchdog.STUCK_TICKS, watchdog.TICK_SECONDS]))
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=worker.stdout, stderr=log, **runtime.IN_BACKGROUND)


def _new_log() -> tuple[int, Path]:
    folder = runtime.home() / "logs"
    folder.mkdir(parents=True, exist_ok=True)
    clear_old(folder, "worker-*.log", LOG_DAYS)
    descriptor, path = tempfile.mkstemp(".log", time.strftime("worker-%Y%m%d-%H%M%S-"), folder)
    return descriptor, Path(path)
