"""Work on all cores that says how far it is, and can be held or ended at each step."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

from ...threads import CORES, in_order

type Report = Callable[[str, int, int], None]  # the stage, done and total. It blocks to pause, and raises to cancel

QUEUED_A_THREAD = 4


def each[Item, Result](
    stage: str, work: Callable[[Item], Result], items: Sequence[Item], report: Report, threads: int = CORES
) -> Iterator[Result]:
    """The results in order. Only a few items are begun ahead of the last report."""
    if not items:
        return
    report(stage, 0, len(items))
    with closing(in_order(work, items, threads, QUEUED_A_THREAD)) as results:
        for done, result in enumerate(results, 1):
            yield result
            report(stage, done, len(items))
