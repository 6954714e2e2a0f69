"""256 numbers that stand in for many."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...splats import Bytes, Doubles, Floats
from ...splats.blocks import blocks, from_blocks
from ...splats.progress import stage

ENTRIES = 256
BINS = 1 << 16
VALUES_AT_ONCE = 16 * BINS
CROWD_EXPONENT = 0.75  # under 1, so that rare values, such as the largest scales, are not left to a few entries
ROUNDS = 32
FINE_RUNS = 8 * ENTRIES
WIDEST_JOIN = 24  # the most fine runs in one entry


def fit_codebook(values: Floats) -> tuple[Floats, Bytes]:
    """A rising codebook with a small squared error, and each value's index in it.

    The work is done on a histogram, whose bins widen away from zero so that one wild value cannot blur the rest.
    """
    if values.size == 0:
        return np.zeros(ENTRIES, np.float32), np.zeros(values.shape, np.uint8)
    flat = values.ravel()
    low, high = np.arcsinh([flat.min(), flat.max()])
    bins, counts, sums = np.empty(len(flat), np.uint16), np.zeros(BINS, np.intp), np.zeros(BINS)
    with stage(0, 0.8):
        for block in blocks(len(flat), VALUES_AT_ONCE):
            bins[block] = ((np.arcsinh(flat[block]) - low) / (high - low or 1)).clip(0, 1) * (BINS - 1)
            counts += np.bincount(bins[block], minlength=BINS)
            sums += np.bincount(bins[block], flat[block], BINS)
    means = sums / np.maximum(counts, 1)
    used = means[counts > 0]
    levels = used if len(used) <= ENTRIES else _levels(used, counts[counts > 0])
    entries = np.searchsorted((levels[1:] + levels[:-1]) / 2, means).astype(np.uint8)
    with stage(0.8, 1):
        indices = from_blocks(len(bins), lambda block: entries.take(bins[block]))
    return np.pad(levels, (0, ENTRIES - len(levels)), "edge").astype(np.float32), indices.reshape(values.shape)


def _levels(values: Doubles, counts: NDArray[np.intp]) -> Doubles:
    """The means of the best cut of rising values into runs, by dynamic programming over some finer runs."""
    moments = np.array([counts, counts * values, counts * values**2])
    runs = np.add.reduceat(moments, _fine_cuts(values, moments), axis=1)
    runs *= runs[0] ** (CROWD_EXPONENT - 1)
    count = runs.shape[1]
    # Column j of row i is for the j + 1 fine runs that end with run i.
    windows = sliding_window_view(np.pad(runs, ((0, 0), (WIDEST_JOIN - 1, 0))), WIDEST_JOIN, axis=1)
    mass, first, second = windows[..., ::-1].cumsum(2)
    costs = second - first**2 / mass
    best = np.full(WIDEST_JOIN + count, np.inf)  # the least cost of the values before each fine run
    best[WIDEST_JOIN - 1] = 0
    before, choices = sliding_window_view(best[:-1], WIDEST_JOIN)[:, ::-1], []
    for _ in range(ENTRIES):
        totals = before + costs
        choices.append(totals.argmin(1))
        best[WIDEST_JOIN:] = totals[np.arange(count), choices[-1]]
    levels, end = [], count - 1
    for choice in reversed(choices):
        if end >= 0:
            levels.append(first[end, choice[end]] / mass[end, choice[end]])
            end -= choice[end] + 1
    return np.array(levels[::-1])


def _fine_cuts(values: Doubles, moments: Doubles) -> NDArray[np.intp]:
    """Where runs of about equal error start. Each round halves the worst."""
    starts = np.zeros(1, np.intp)
    for wanted in np.geomspace(2, FINE_RUNS, ROUNDS).round().astype(int):
        mass, first, second = np.add.reduceat(moments, starts, axis=1)
        errors = (second - first**2 / mass) * mass ** (CROWD_EXPONENT - 1)
        worst = np.argsort(-errors)[: wanted - len(starts)]
        cuts = np.searchsorted(values, (first / mass)[worst], "right")
        starts = np.union1d(starts, cuts[cuts < len(values)])
    return starts
