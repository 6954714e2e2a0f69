"""Weighted k-means that takes seconds for a million points and 65,536 centres.

The palette grows by splitting its worst clusters, on a sample that grows with it. Its first few centres are kept as
cells, and from then on a point is compared only with the centres that belong to the cells nearest to it.

Points carry a last coordinate of 1. One matrix product then ranks the centres, and one sum gives moments and mass.
"""

import math

import numpy as np

from ...splats import Floats
from ...splats.blocks import blocks, from_blocks, in_parallel
from ...splats.progress import counted, stage
from ...splats.subsets import Indices

CELLS = 256
PROBES = 4  # the cells that a point searches at the end
GROWTH = 1.3
LAST_ROUNDS = 2  # at the full size
SAMPLES_PER_CENTRE = 16
SPLIT_REACH = 0.25  # how far a new centre starts from the old one, towards its worst member
# OpenBLAS keeps a product this small on one thread. Its own threads spin, and are ten times slower on a busy machine.
TILE = 64
SCORES_AT_ONCE = 1 << 17  # few enough to stay in the cache
POINTS_AT_ONCE = 1 << 20
SAMPLE_EFFORT = 1.5  # the time that growing takes over a sample, against labelling as many points: for progress


def fit_palette(points: Floats, weights: Floats, size: int) -> tuple[Floats, Indices]:
    """At most `size` centres, up to 65,536, for points (n, d) with positive weights, and each point's centre.

    Centres with near indices tend to be alike.
    """
    if len(points) <= size:
        return points, np.arange(len(points))
    chosen = np.random.default_rng(0).permutation(len(points))[: SAMPLES_PER_CENTRE * max(size, 4 * CELLS)]
    grown = SAMPLE_EFFORT * len(chosen) / (SAMPLE_EFFORT * len(chosen) + len(points))
    with stage(0, 0.1 * grown):
        sample, sample_weights = _lifted(points, chosen), weights[chosen]
    with stage(0.1 * grown, 0.15 * grown):
        cells, _ = _grow(sample, sample_weights, sample[:1], min(CELLS, math.isqrt(size)))
    with stage(0.15 * grown, grown):
        centres, homes = _grow(sample, sample_weights, cells, size)
    del sample

    labels, sums = np.empty(len(points), np.intp), np.zeros_like(centres)
    with stage(grown, 1):
        for part in blocks(len(points), POINTS_AT_ONCE):
            with stage(0, 0.1):
                lifted = _lifted(points, np.arange(part.start, part.stop))
            with stage(0.1, 0.3):
                probes, _ = _nearest(lifted, cells, PROBES)
            with stage(0.3, 0.85):
                labels[part], _ = _search(lifted, probes, centres, homes)
            with stage(0.85, 1):
                sums += _sums(lifted, weights[part], labels[part], len(centres))
    used = sums[:, -1] > 0
    return sums[used, :-1] / sums[used, -1:], (np.cumsum(used) - 1)[labels]


def _lifted(points: Floats, rows: Indices) -> Floats:
    return from_blocks(len(rows), lambda block: np.pad(points[rows[block]], ((0, 0), (0, 1)), constant_values=1))


def _grow(points: Floats, weights: Floats, cells: Floats, size: int) -> tuple[Floats, Indices]:
    """Centres for shuffled points, and the cell of each, which rises."""
    centres, homes = cells.copy(), np.arange(len(cells))
    with stage(0, 0):  # the rounds take far longer
        probes, _ = _nearest(points, cells, 1)
    lengths = np.einsum("ij,ij->i", points, points) - 1
    sizes = _sizes(len(cells), size)
    for wanted in counted(sizes, efforts=sizes):
        part = slice(SAMPLES_PER_CENTRE * max(wanted, 4 * CELLS))
        with stage(0, 0.6):
            labels, scores = _search(points[part], probes[part], centres, homes)
        with stage(0.6, 0.9):
            sums = _sums(points[part], weights[part], labels, len(centres))
        np.divide(sums, sums[:, -1:], out=centres, where=sums[:, -1:] > 0)
        costs = weights[part] * (lengths[part] - 2 * scores)
        parents, members = _worst(labels, costs, wanted - len(centres))
        children = centres[parents] + SPLIT_REACH * (points[members] - centres[parents])
        centres, homes = np.insert(centres, parents, children, axis=0), np.insert(homes, parents, homes[parents])
    return centres, homes


def _sizes(start: int, end: int) -> list[int]:
    rounds = math.ceil(math.log(end / start, GROWTH))
    return [*np.geomspace(start, end, rounds + 1).round().astype(int).tolist(), *[end] * LAST_ROUNDS]


def _worst(labels: Indices, costs: Floats, most: int) -> tuple[Indices, Indices]:
    """The costliest clusters that can be split, and the costliest member of each."""
    totals = np.bincount(labels, costs) * (np.bincount(labels) > 1)
    clusters = np.argsort(-totals)[: min(most, np.count_nonzero(totals > 0))]
    peaks, members = np.zeros(len(totals), np.float32), np.zeros(len(totals), np.intp)
    np.maximum.at(peaks, labels, costs)
    is_peak = costs == peaks[labels]
    members[labels[is_peak]] = np.flatnonzero(is_peak)
    return clusters, members[clusters]


def _search(points: Floats, probes: Indices, centres: Floats, homes: Indices) -> tuple[Indices, Floats]:
    """Each point's nearest centre in the cells (n, probes) that it searches, and that centre's score."""
    visitors = np.argsort(probes.astype(np.uint16).ravel(), kind="stable") // probes.shape[1]
    groups = np.split(visitors, np.cumsum(np.bincount(probes.ravel()))[:-1])

    def search_cell(cell: int) -> tuple[Indices, Floats]:
        first, last = np.searchsorted(homes, (cell, cell + 1))
        found, scores = _nearest(points.take(groups[cell], 0), centres[first:last], 1)
        return first + found[:, 0], scores[:, 0]

    labels, best = np.zeros(len(points), np.intp), np.full(len(points), -np.inf, np.float32)
    for rows, (found, scores) in zip(groups, in_parallel(search_cell, counted(range(len(groups)))), strict=True):
        better = scores > best[rows]
        labels[rows[better]], best[rows[better]] = found[better], scores[better]
    return labels, best


def _nearest(points: Floats, centres: Floats, count: int) -> tuple[Indices, Floats]:
    """The nearest few centres (n, count), and their scores: p·c - c·c/2, which rises as the distance falls."""
    planes = _tiles(centres)
    planes[..., -1] = -0.5 * np.einsum("tij,tij->ti", planes[..., :-1], planes[..., :-1])
    planes.reshape(-1, centres.shape[1])[len(centres) :, -1] = np.finfo(np.float32).min
    planes, width = planes.swapaxes(1, 2).copy(), len(planes) * TILE
    shape = len(points), min(count, len(centres))
    found, best = np.empty(shape, np.intp), np.empty(shape, np.float32)
    for block in blocks(len(points), TILE * (SCORES_AT_ONCE // (TILE * width) + 1)):
        tiles, rows = _tiles(points[block]), np.arange(block.stop - block.start)
        scores = np.empty((len(tiles) * TILE, width), np.float32)
        np.matmul(tiles[:, None], planes, out=scores.reshape(len(tiles), TILE, -1, TILE).swapaxes(1, 2))
        for rank in range(shape[1]):
            found[block, rank] = nearest = scores[: len(rows)].argmax(1)
            best[block, rank] = scores[rows, nearest]
            scores[rows, nearest] = -np.inf
    return found, best


def _tiles(rows: Floats) -> Floats:
    """A copy (tiles, TILE, d), filled up with zeros."""
    filling = np.zeros((-len(rows) % TILE, rows.shape[1]), np.float32)
    return np.concatenate([rows, filling]).reshape(-1, TILE, rows.shape[1])


def _sums(points: Floats, weights: Floats, labels: Indices, size: int) -> Floats:
    """The weighted sum of each cluster's points."""
    sums = np.zeros((size, points.shape[1]), np.float32)
    order = np.argsort(labels.astype(np.uint16), kind="stable")
    for rows in counted(np.array_split(order, len(order) * points.shape[1] // SCORES_AT_ONCE + 1)):
        clusters = labels[rows]
        starts = np.flatnonzero(np.diff(clusters, prepend=-1))
        sums[clusters[starts]] += np.add.reduceat(points.take(rows, 0) * weights[rows, None], starts)
    return sums
