"""Telling whoever follows a long job how far it is, without every function on the way passing that along.

Work fills the stage that it runs in. Progress never goes back, so of several passes in one stage only the first shows.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import accumulate

TOTAL = 100

type Follower = Callable[[int, int], None]  # takes what is done, and the total


@dataclass
class Meter:
    follower: Follower
    start: float = 0  # of the current stage
    length: float = TOTAL
    told: int = -1

    def reach(self, share: float) -> None:
        if (done := round(self.start + share * self.length)) > self.told:
            self.told = done
            self.follower(done, TOTAL)


_meter: ContextVar[Meter | None] = ContextVar("meter", default=None)


@contextmanager
def followed(follower: Follower) -> Iterator[None]:
    """Only this thread's work is followed."""
    token = _meter.set(Meter(follower))
    try:
        with stage(0, 1):
            yield
    finally:
        _meter.reset(token)


@contextmanager
def stage(start: float, end: float) -> Iterator[None]:
    """The work within is this part of the stage around it, from 0 to 1."""
    if (meter := _meter.get()) is None:
        yield
        return
    outer = meter.start, meter.length
    meter.start, meter.length = meter.start + start * meter.length, (end - start) * meter.length
    try:
        meter.reach(0)
        yield
        meter.reach(1)
    finally:
        meter.start, meter.length = outer


def counted[Item](items: Collection[Item], efforts: Iterable[float] | None = None) -> Iterator[Item]:
    """Makes the work on each item a stage. They are equal, or else as long as their `efforts`."""
    marks: Sequence[float] = range(len(items) + 1) if efforts is None else [0, *accumulate(efforts)]
    for number, item in enumerate(items):
        with stage(marks[number] / marks[-1], marks[number + 1] / marks[-1]):
            yield item
