"""A running job's line to its client: events go out, pause and stop come in."""

import time
from collections import deque
from collections.abc import Callable

from .events import Event, Note, Paused, Progress, Stage

TRAINING_STAGE = "Training"  # from this stage on, a stopped job has work to keep
PROGRESS_SECONDS = 0.1  # between Progress events
PACE_SECONDS = 30.0  # time left follows the recent pace, since steps slow down as splats are added


class Stopped(Exception):
    """Ends a job that was asked to stop and has nothing to keep."""


class Reporter:
    def __init__(self, send: Callable[[Event], None]) -> None:
        self.send = send
        # Plain flags, with no lock, so that a signal handler may set them.
        self.stopping = False
        self.pausing = False
        self.calls = 0  # rises as long as the job gets on, or is paused
        self._seconds_paused = 0.0
        self._pace: deque[tuple[float, int]] = deque()

    def clock(self) -> float:
        """Seconds from an arbitrary start, without the time spent paused."""
        return time.perf_counter() - self._seconds_paused

    def stage(self, name: str) -> None:
        self._pace.clear()
        self.send(Stage(name))

    def note(self, message: str) -> None:
        self.send(Note(message))

    def progress(self, done: int, total: int) -> None:
        """Call it as often as you like: only a few calls a second, and the last, become events."""
        now, self.calls = self.clock(), self.calls + 1
        if self._pace and now - self._pace[-1][0] < PROGRESS_SECONDS and done < total:
            return
        self._pace.append((now, done))
        while len(self._pace) > 2 and now - self._pace[1][0] > PACE_SECONDS:
            self._pace.popleft()
        then, done_then = self._pace[0]
        seconds_left = (total - done) * (now - then) / (done - done_then) if done > done_then else None
        self.send(Progress(done, total, seconds_left))

    def keep_going(self) -> bool:
        """Waits while the job is paused. False once it is to stop."""
        self.calls += 1
        if self.pausing and not self.stopping:
            paused_at = time.perf_counter()
            self.send(Paused(True))
            while self.pausing and not self.stopping:
                time.sleep(0.05)
                self.calls += 1
            self._seconds_paused += time.perf_counter() - paused_at
            self.send(Paused(False))
        return not self.stopping

    def progress_or_stop(self, done: int, total: int) -> None:
        """Progress in a stage that has nothing to keep: raises Stopped if the job is to stop."""
        self.progress(done, total)
        if not self.keep_going():
            raise Stopped
