"""Z-shaped curves through space, along which neighbours mostly stay near each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MORTON_BITS = 21  # for each axis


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
    half = 11
    bits = np.arange(half, dtype=np.uint64)
    spread = ((np.arange(1 << half, dtype=np.uint64)[:, None] >> bits & 1) << 3 * bits).sum(1)
    codes = np.zeros(len(cells), np.uint64)
    for axis, values in enumerate(cells.T):
        codes |= (spread << axis).take(values & (1 << half) - 1)
        codes |= (spread << 3 * half + axis).take(values >> half)
    return codes
