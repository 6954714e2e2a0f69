"""The time that a piece of work takes, with that of the processes it uses."""

import contextlib
import os
import time
from collections.abc import Callable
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


def _others_cpu_seconds() -> float:
    """Of descendants, whether they have ended or not. Windows does not tell that of the ended."""
    total = sum(os.times()[2:4])
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total
