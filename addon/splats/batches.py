"""Work on millions of splats in pieces that fit the cache, on several threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from .subsets import Indices

BLOCK = 1 << 14  # also too small for BLAS to start threads of its own
THREADS = min(os.cpu_count() or 1, 4)  # more would wait for the GIL

type Progress = Callable[[int, int], None]


def blocks(count: int) -> Iterator[slice]:
    """At least one, so that there is always something to join."""
    return (slice(start, min(start + BLOCK, count)) for start in range(0, max(count, 1), BLOCK))


def threaded[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`. It keeps only a few results ahead of the caller, which bounds their memory."""
    with ThreadPoolExecutor(THREADS, "splatsmith-batches") as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > THREADS:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def spread(counts: Indices) -> tuple[Indices, Indices]:
    """Each index `counts[index]` times, and beside it which of those times it is."""
    owners = np.arange(len(counts)).repeat(counts)
    return owners, np.arange(len(owners)) - (counts.cumsum() - counts)[owners]


def stage(progress: Progress | None, start: int, end: int) -> Progress:
    """Reports one stage of a job as the per cents from `start` to `end`."""
    return lambda done, total: progress(start + (end - start) * done // total, 100) if progress else None
