"""Noticing a job that hangs. It is ended only if it has also been asked to stop, so a wrong guess costs nothing."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable

from .. import files
from ..launch import PARENT
from .reporter import Reporter

TICK_SECONDS = 1.0
# Patience is counted in ticks and not on the clock, which goes on while the machine sleeps.
STUCK_TICKS = 60
FLUSHING_TICKS = 900  # a slow disk may take minutes over the one call that flushes a large file
PULSE = "\n"  # what a worker sends between its events, on each tick that finds it getting on

SEEMS_STUCK = (
    "Nothing has happened for a minute, so the job may be stuck. If you stop it, training can be resumed from its "
    "last checkpoint"
)
WAS_STUCK = "The job was stuck, and had to be ended. Training can be resumed from its last checkpoint"


def watch(
    is_getting_on: Callable[[], bool], is_to_stop: Callable[[], bool], warn: Callable[[], None], end: Callable[[], None]
) -> Callable[[], None]:
    """Calls all of these from a thread of its own. Returns the function that ends the watch."""
    over = threading.Event()

    def keep_watch() -> None:
        still = 0
        while not over.wait(TICK_SECONDS):
            still = 0 if is_getting_on() else still + 1
            if is_to_stop() and still >= STUCK_TICKS:
                end()
            elif still == STUCK_TICKS:
                warn()

    threading.Thread(target=keep_watch, daemon=True).start()
    return over.set


class Movement:
    """Tells a long stage from a hang, in which the thread that made this stays inside one and the same call."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()
        self._place: object = None
        self._still = 0

    def since_last_asked(self, reporter: Reporter) -> bool:
        if (frame := sys._current_frames().get(self._thread)) is None:  # the interpreter is ending
            return True
        place = reporter.calls, frame.f_code, frame.f_lasti, list(map(id, frame.f_locals.values()))
        self._place, self._still = place, self._still + 1 if place == self._place else 0
        return self._still <= (FLUSHING_TICKS if frame.f_globals is vars(files) else 0)


def stop_with_parent() -> None:
    """Under `blender -c`, raises SIGTERM once Blender has gone."""
    parent = os.getppid()

    def wait() -> None:
        if sys.platform == "win32":  # where the parent is a virtual environment's launcher, and its id never changes
            import _winapi

            blender = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, int(os.environ[PARENT]))
            _winapi.WaitForSingleObject(blender, _winapi.INFINITE)
        else:
            while os.getppid() == parent:
                time.sleep(TICK_SECONDS)
        signal.raise_signal(signal.SIGTERM)  # on Windows, os.kill would leave no time for a checkpoint

    if PARENT in os.environ:
        threading.Thread(target=wait, daemon=True).start()
