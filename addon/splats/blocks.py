"""Working through many splats a block at a time, which keeps NumPy's temporaries in the cache."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .progress import counted

BLOCK_ROWS = 8192
THREADS = min(os.cpu_count() or 1, 4)  # more would mostly wait for the interpreter's lock


def blocks(count: int, rows: int = BLOCK_ROWS) -> Iterator[slice]:
    """Going through them is reported as progress."""
    return (slice(start, min(start + rows, count)) for start in counted(range(0, count, rows)))


def in_parallel[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """The results in order, with only a few made ahead. `work` gets no warnings about values that are not finite."""

    def quietly(item: Item) -> Result:
        with np.errstate(all="ignore"):
            return work(item)

    with ThreadPoolExecutor(THREADS) as pool:
        pending = deque[Future[Result]]()
        for item in items:
            pending.append(pool.submit(quietly, item))
            if len(pending) > 2 * THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def for_each_block[Result](count: int, work: Callable[[slice], Result]) -> list[Result]:
    if count > BLOCK_ROWS:
        return list(in_parallel(work, blocks(count)))
    with np.errstate(all="ignore"):  # starting a thread would take longer than the work
        return [work(block) for block in blocks(count)]


def copy_rows(target: NDArray[Any], source: NDArray[Any]) -> None:
    """`target[:] = source` for short rows that lie apart. NumPy is several times faster if it sees each as one item."""
    if source.dtype == target.dtype and source.strides[-1] == target.strides[-1] == source.itemsize:
        row = np.dtype((np.void, source.shape[-1] * source.itemsize))
        target, source = target.view(row), source.view(row)
    target[:] = source
