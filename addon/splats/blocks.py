"""Working through many splats a block at a time, which keeps NumPy's temporaries in the cache."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..threads import CORES, in_order
from .progress import counted

BLOCK_ROWS = 8192
LONG_BLOCK_ROWS = 32768  # for many quick steps, after each of which a thread has to get the interpreter's lock back
THREADS = min(CORES, 4)  # more would mostly wait for the interpreter's lock

# glibc hands each block's temporaries back to the system, and faults them in again for the next, until it has seen a
# larger allocation freed, of up to 32 MiB: see M_MMAP_THRESHOLD in mallopt(3). This one is never touched.
np.empty(31 << 20, np.uint8)


def blocks(count: int, rows: int = BLOCK_ROWS) -> Iterator[slice]:
    """Going through them is reported as progress."""
    return (slice(start, min(start + rows, count)) for start in counted(range(0, count, rows)))


def in_parallel[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """The results in order, with only a few made ahead. `work` gets no warnings about values that are not finite."""

    def quietly(item: Item) -> Result:
        with np.errstate(all="ignore"):
            return work(item)

    return in_order(quietly, items, THREADS)


def for_each_block[Result](count: int, work: Callable[[slice], Result], rows: int = BLOCK_ROWS) -> list[Result]:
    if count > rows:
        return list(in_parallel(work, blocks(count, rows)))
    with np.errstate(all="ignore"):  # starting a thread would take longer than the work
        return [work(block) for block in blocks(count, rows)]


def from_blocks[Item: np.generic](count: int, work: Callable[[slice], NDArray[Item]]) -> NDArray[Item]:
    """The rows that `work` makes of each block, as one array."""
    empty = work(slice(0, 0))
    rows = np.empty((count, *empty.shape[1:]), empty.dtype)
    for_each_block(count, lambda block: np.copyto(rows[block], work(block)), LONG_BLOCK_ROWS)
    return rows


def copy_rows(target: NDArray[Any], source: NDArray[Any]) -> None:
    """`target[:] = source` for short rows that lie apart. NumPy is several times faster if it sees each as one item."""
    if source.dtype == target.dtype and source.strides[-1] == target.strides[-1] == source.itemsize:
        row = np.dtype((np.void, source.shape[-1] * source.itemsize))
        target, source = target.view(row), source.view(row)
    target[:] = source
