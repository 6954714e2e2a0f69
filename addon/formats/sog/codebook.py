"""256 numbers that stand in for many."""

import numpy as np

from ...splats import Bytes, Doubles, Floats

ENTRIES = 256
BINS = 1 << 16
CROWD_EXPONENT = 0.6  # under 1, so that rare values, such as the largest scales, are not left to a few entries
ROUNDS = 64
SETTLING_STEPS = 6


def fit_codebook(values: Floats) -> tuple[Floats, Bytes]:
    """A rising codebook with a small squared error, and each value's index in it.

    The work is done on a histogram, whose bins widen away from zero so that one wild value cannot blur the rest.
    """
    if values.size == 0:
        return np.zeros(ENTRIES, np.float32), np.zeros(values.shape, np.uint8)
    places = np.arcsinh(values.ravel())
    places -= places.min()
    places /= places.max() or 1
    bins = (places * (BINS - 1)).astype(np.intp)
    counts = np.bincount(bins, minlength=BINS)
    means = np.bincount(bins, values.ravel(), BINS) / np.maximum(counts, 1)
    used = means[counts > 0]
    levels = used if len(used) <= ENTRIES else _levels(used, counts[counts > 0] ** CROWD_EXPONENT)
    indices = np.searchsorted(_between(levels), means).astype(np.uint8).take(bins)
    return np.pad(levels, (0, ENTRIES - len(levels)), "edge").astype(np.float32), indices.reshape(values.shape)


def _levels(values: Doubles, weights: Doubles) -> Doubles:
    """The means of runs of rising values. Each round halves the worst runs, and Lloyd's steps settle the cuts."""
    moments = np.array([weights, weights * values, weights * values**2])
    starts = np.zeros(1, np.intp)
    for wanted in np.geomspace(2, ENTRIES, ROUNDS).round().astype(int):
        mass, first, second = np.add.reduceat(moments, starts, axis=1)
        worst = np.argsort(first**2 / mass - second)[: wanted - len(starts)]
        cuts = np.searchsorted(values, (first / mass)[worst], "right")
        starts = np.union1d(starts, cuts[cuts < len(values)])
        for _ in range(SETTLING_STEPS):
            mass, first = np.add.reduceat(moments[:2], starts, axis=1)
            levels: Doubles = first / mass
            starts = np.union1d([0], np.searchsorted(values, _between(levels)))
    return levels


def _between(levels: Doubles) -> Doubles:
    return (levels[1:] + levels[:-1]) / 2
