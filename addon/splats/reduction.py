"""Fewer splats that look the same."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

import numpy as np

from . import merging
from .arrays import Bytes, Floats
from .blocks import LONG_BLOCK_ROWS, for_each_block, from_blocks, in_parallel
from .camera import Camera
from .progress import counted, stage
from .rays import Ellipsoids
from .space import Space
from .splats import Splats
from .subsets import Indices, shapes_at, subset, well_formed
from .visibility import visibility

PARTNERS = 5  # that a splat is tried with in one round: the next ones along a curve through space
OFFERED = 0.25  # of the splats, in one round. Fewer choose better and take longer
TAKEN = 0.1  # of the splats: a low guess at what a round removes, for its progress


def reduction(splats: Splats, count: int, cameras: Sequence[Camera] = ()) -> tuple[Indices, Splats]:
    """At most `count` splats that look like all of them: the sorted rows that survive, and their new values.

    Round by round, the pairs of neighbours whose merging changes the pictures least become one, in the row of the
    weightier. So a survivor's values may differ from its old ones in every field. This is far better than only
    dropping splats.
    """
    rows = np.flatnonzero(well_formed(splats))
    if not 0 < count < len(rows):
        kept = rows[: max(count, 0)]
        return kept, subset(splats, kept)
    survey_share = 0.6 if cameras else 0.15
    with stage(0, survey_share):
        table, space = _table(splats if len(rows) == len(splats) else shapes_at(splats, rows), cameras)
    weights = table[merging.WEIGHT] + merging.TINY
    with stage(survey_share, 0.85):
        table, survivors, owners = _merge_down(table, count)
    with stage(0.85, 0.9):
        harmonics = from_blocks(count, lambda block: splats.harmonics[rows[survivors[block]]])
    result = replace(shapes_at(splats, rows[survivors]), harmonics=harmonics)
    changed, parts, starts = _mergers(owners)

    def reshape(block: slice) -> None:
        piece, ends = changed[block], starts[block.start : block.stop + 1]
        own = parts[ends[0] : ends[-1]]
        scales, result.rotations[piece], result.opacities[piece] = merging.shapes_of(table[:, piece])
        result.scales[piece] = scales * space.radius
        result.positions[piece] = (table[merging.POSITION, piece] * space.radius + space.middle).T
        result.harmonics[piece] = _means(splats.harmonics[rows[own]], weights[own], np.diff(ends))

    with stage(0.92, 1):
        for_each_block(len(changed), reshape)
    return rows[survivors], result


def reduced(splats: Splats, count: int, cameras: Sequence[Camera] = ()) -> Splats:
    """The splats of `reduction`."""
    return reduction(splats, count, cameras)[1]


def _table(splats: Splats, cameras: Sequence[Camera]) -> tuple[Floats, Space]:
    """In units of the scene's radius, since float32 has to hold the fourth powers of lengths."""
    space = Space.around(splats.positions.T)
    splats, cameras = space.normalised(splats, cameras)
    with stage(0, 0.1):
        ellipsoids = Ellipsoids.of(splats)
    with stage(0.1, 0.9):
        seen = visibility(splats, ellipsoids, cameras)
    table = np.empty((merging.ROWS, len(splats)), np.float32)

    def fill(block: slice) -> None:
        table[:, block] = merging.table_of(splats, ellipsoids, seen(block), block)

    with stage(0.9, 1):
        for_each_block(len(splats), fill, LONG_BLOCK_ROWS)
    return table, space


def _merge_down(table: Floats, count: int) -> tuple[Floats, Indices, Indices]:
    """Works in place. Gives the `count` columns that are left, and the rising places that they began in.

    Last comes which of them each first column has gone into, or -1 if it was removed.
    """
    space, total, random = Space.around(table[merging.POSITION]), table.shape[1], np.random.default_rng(0)
    rows, alive, merges = np.arange(total), np.ones(total, bool), []

    def progress(start: float, end: float) -> AbstractContextManager[None]:
        """A part of the round that begins with `excess` too many."""
        taken = min(excess, TAKEN * (count + excess))
        return stage(*(1 - (excess - share * taken) / (total - count) for share in (start, end)))

    while (excess := np.count_nonzero(alive) - count) > 0:
        with progress(0, 0.1):
            order = space.curve_order(table[merging.POSITION], random)
        with progress(0.1, 0.3):
            order = order[alive[order]]
            table, rows = _gathered(table, order), rows[order]
        with progress(0.3, 0.9):
            first, second = _cheapest_pairs(table, random)[:, :excess]
        swapped = table[merging.WEIGHT, second] > table[merging.WEIGHT, first]
        pairs = np.where(swapped, [second, first], [first, second])[:, first.argsort()]
        with progress(0.9, 1):
            for_each_block(len(first), partial(_merge, table, pairs))
        merges.append(rows[pairs])
        alive = np.ones(len(rows), bool)
        alive[pairs[1]] = False

    order = np.flatnonzero(alive)[rows[alive].argsort()]
    owners = np.full(total, -1)
    owners[rows[order]] = np.arange(count)
    for kept, gone in reversed(merges):
        owners[gone] = owners[kept]
    return _gathered(table, order), rows[order], owners


def _gathered(table: Floats, columns: Indices) -> Floats:
    """`table[:, columns]`, in the table's own memory."""

    def gather(row: Floats) -> None:
        row[: len(columns)] = row.take(columns, mode="wrap")  # which is quicker than checking them

    list(in_parallel(gather, counted(table)))
    return table[:, : len(columns)]


def _merge(table: Floats, pairs: Indices, block: slice) -> None:
    kept, gone = pairs[:, block]
    table[:, kept] = merging.merged(table[:, kept], table[:, gone])


def _mergers(owners: Indices) -> tuple[Indices, Indices, Indices]:
    """The owners of several parts, their parts one owner after another, and the bounds of those runs."""
    parts = np.flatnonzero(owners >= 0)
    sizes = np.bincount(owners[parts])
    parts = parts[sizes[owners[parts]] > 1]
    return np.flatnonzero(sizes > 1), parts[owners[parts].argsort(kind="stable")], np.r_[0, sizes[sizes > 1].cumsum()]


def _means(values: Floats, weights: Floats, sizes: Indices) -> Floats:
    """Of runs of rows, which have these sizes. The values are overwritten."""
    starts = sizes.cumsum() - sizes
    values *= (weights / np.add.reduceat(weights, starts).repeat(sizes))[:, None, None]
    return np.asarray(np.add.reduceat(values, starts))


def _cheapest_pairs(table: Floats, random: np.random.Generator) -> Indices:
    """Columns (2, n), cheapest first, with none in two pairs. A splat that is best removed is paired with itself."""
    offers = for_each_block(table.shape[1], partial(_best_partners, table), LONG_BLOCK_ROWS)
    errors, steps = (np.concatenate(parts) for parts in zip(*offers, strict=True))
    # In a regular scene, offers that tie would each give way to the next, and a round would take only one.
    errors = (errors + merging.TINY) * (1 + 0.1 * random.random(len(errors), np.float32))
    last = int(OFFERED * len(errors))
    first = errors.argpartition(last)[: last + 1]
    first = first[errors[first].argsort()]
    pairs, ranks = np.array([first, first + steps[first]]), np.arange(len(first), dtype=np.int32)
    best = np.full(len(errors), len(first), np.int32)
    best[first] = ranks
    np.minimum.at(best, pairs[1], ranks)
    return np.asarray(pairs[:, (best[pairs] == ranks).all(axis=0)])


def _best_partners(table: Floats, block: slice) -> tuple[Floats, Bytes]:
    """The least error for each column, and how many columns further on its partner is."""
    least = merging.removal_errors(table[:, block])
    steps, start, stop = np.zeros(len(least), np.uint8), block.start, block.stop
    near = table[:, start : stop + PARTNERS]
    if missing := stop + PARTNERS - start - near.shape[1]:
        near = np.pad(near, ((0, 0), (0, missing)), constant_values=np.nan)  # whose errors are never less
    partners = (near[:, step : step + len(least)] for step in range(1, PARTNERS + 1))
    for step, errors in enumerate(merging.merging_errors(table[:, block], partners), start=1):
        np.maximum(steps, (errors < least) * np.uint8(step), out=steps)
        np.fmin(least, errors, out=least)
    return least, steps
