"""Z-shaped curves through space, along which neighbours mostly stay near each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MORTON_BITS = 21  # for each axis
HALF = 11  # of those bits, which are looked up at once
SPREAD = sum((np.arange(1 << HALF, dtype=np.uint64) >> bit & 1) << 3 * bit for bit in range(HALF))


def morton_order(positions: NDArray[Any]) -> NDArray[np.intp]:
    """Indices that sort finite positions (n, 3) along a Z-shaped curve through their bounding cube."""
    if len(positions) == 0:
        return np.empty(0, np.intp)
    axes = np.array(positions.T, np.float64, order="C")
    axes -= axes.min(1, keepdims=True)
    axes /= axes.max() or 1
    axes *= (1 << MORTON_BITS) - 1
    return np.argsort(morton_codes(axes.astype(np.uint32).T))


def morton_codes(cells: NDArray[np.unsignedinteger[Any]]) -> NDArray[np.uint64]:
    """The bits of whole-numbered coordinates (n, 3) below 2^21, interleaved, with x lowest."""
    codes = np.zeros(len(cells), np.uint64)
    for axis, values in enumerate(cells.T):
        codes |= np.take(SPREAD << axis, values & (1 << HALF) - 1)
        codes |= np.take(SPREAD << 3 * HALF + axis, values >> HALF)
    return codes
