"""Work on all cores that says how far it is, and can be held or ended at each step."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

type Report = Callable[[str, int, int], None]  # the stage, done and total. It blocks to pause, and raises to cancel

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
QUEUED_A_THREAD = 4


def each[Item, Result](
    stage: str, work: Callable[[Item], Result], items: Sequence[Item], report: Report, threads: int = CORES
) -> Iterator[Result]:
    """The results in order. Only a few items are begun ahead of the last report."""
    pool = ThreadPoolExecutor(threads)
    try:
        coming = (pool.submit(work, item) for item in items)
        begun = deque(islice(coming, QUEUED_A_THREAD * threads))
        for done in range(len(items)):
            report(stage, done, len(items))
            yield begun.popleft().result()
            begun.extend(islice(coming, 1))
        if items:
            report(stage, len(items), len(items))
    finally:
        pool.shutdown(cancel_futures=True)
