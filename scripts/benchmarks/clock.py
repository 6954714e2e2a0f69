"""The time that a piece of work takes, with that of the processes it uses."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import psutil

type Step = Callable[[], object]


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    cpu_seconds: float

    def __truediv__(self, count: int) -> "Timing":
        return Timing(self.seconds / count, self.cpu_seconds / count)


def timed(work: Step) -> Timing:
    others = _others_cpu_seconds()
    start, own = time.perf_counter(), time.process_time()
    work()
    seconds, own = time.perf_counter() - start, time.process_time() - own
    return Timing(seconds, own + _others_cpu_seconds() - others)


def cpu_seconds_of(processes: Iterable[psutil.Process]) -> tuple[float, float]:
    """The user's and the system's, with those of their children that have ended, which Windows does not tell."""
    user = system = 0.0
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            user, system = user + times.user + times.children_user, system + times.system + times.children_system
    return user, system


def _others_cpu_seconds() -> float:
    """Of descendants, whether they have ended or not."""
    return sum(os.times()[2:4]) + sum(cpu_seconds_of(psutil.Process().children(recursive=True)))
