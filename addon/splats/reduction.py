"""Fewer splats that look the same."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from . import merging
from .arrays import Floats
from .blocks import blocks, for_each_block
from .camera import Camera
from .progress import stage
from .rays import Ellipsoids
from .space import Space
from .splats import Splats
from .subsets import Indices, subset, well_formed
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
    result = subset(splats, rows)
    if not 0 < count < len(rows):
        kept = slice(max(count, 0))
        return rows[kept], subset(result, kept)
    space, survey_share = Space.around(result.positions.T), 0.5 if cameras else 0.1
    with stage(0, survey_share):
        table = _table(result, space, cameras)
    with stage(survey_share, 0.95):
        table, survivors = _merge_down(table, result.harmonics, count)

    order = survivors.argsort()
    table, survivors = table.take(order, axis=1), survivors[order]
    result = subset(result, survivors)
    changed = np.flatnonzero(table[merging.PARTS] > 1)

    def reshape(block: slice) -> None:
        piece = changed[block]
        scales, result.rotations[piece], result.opacities[piece] = merging.shapes_of(table[:, piece])
        result.scales[piece] = scales * space.radius
        result.positions[piece] = (table[merging.POSITION, piece] * space.radius + space.middle).T

    with stage(0.95, 1):
        for_each_block(len(changed), reshape)
    return rows[survivors], result


def reduced(splats: Splats, count: int, cameras: Sequence[Camera] = ()) -> Splats:
    """The splats of `reduction`."""
    return reduction(splats, count, cameras)[1]


def _table(splats: Splats, space: Space, cameras: Sequence[Camera]) -> Floats:
    """In units of the scene's radius, since float32 has to hold the fourth powers of lengths."""
    splats, cameras = space.normalised(splats, cameras)
    with stage(0, 0.1):
        ellipsoids = Ellipsoids.of(splats)
    with stage(0.1, 0.9):
        seen = visibility(splats, ellipsoids, cameras)
    return merging.table_of(splats, ellipsoids, seen)


def _merge_down(table: Floats, harmonics: Floats, count: int) -> tuple[Floats, Indices]:
    """The `count` columns that are left, and the row that each began as. Mixes `harmonics` in place."""
    space, rows, random = Space.around(table[merging.POSITION]), np.arange(len(harmonics)), np.random.default_rng(0)
    alive, all_excess = np.ones(len(rows), bool), len(rows) - count
    while (excess := np.count_nonzero(alive) - count) > 0:
        order = space.curve_order(table[merging.POSITION], random)
        order = order[alive[order]]
        table, rows = table.take(order, axis=1), rows[order]
        with stage(1 - excess / all_excess, 1 - max(0, excess - TAKEN * len(rows)) / all_excess):
            first, second = _cheapest_pairs(table, random)[:, :excess]
        swapped = table[merging.WEIGHT, second] > table[merging.WEIGHT, first]
        first, second = np.where(swapped, [second, first], [first, second])[:, first.argsort()]
        with stage(1 - excess / all_excess, 1 - (excess - len(first)) / all_excess):
            for block in blocks(len(first)):
                kept, gone = first[block], second[block]
                table[:, kept], shares = merging.merged(table.take(kept, axis=1), table.take(gone, axis=1))
                harmonics[rows[kept]] += shares[:, None, None] * (harmonics[rows[gone]] - harmonics[rows[kept]])
        alive = np.ones(len(rows), bool)
        alive[second] = False
    return table.compress(alive, axis=1), rows[alive]


def _cheapest_pairs(table: Floats, random: np.random.Generator) -> Indices:
    """Columns (2, n), cheapest first, with none in two pairs. A splat that is best removed is paired with itself."""
    offers = for_each_block(table.shape[1], partial(_best_partners, table))
    errors, partners = (np.concatenate(parts) for parts in zip(*offers, strict=True))
    # In a regular scene, offers that tie would each give way to the next, and a round would take only one.
    errors = (errors + merging.TINY) * random.uniform(1, 1.1, len(errors))
    first = errors.argsort()[: 1 + int(OFFERED * len(errors))]
    pairs, ranks = np.array([first, partners[first]]), np.arange(len(first))
    best = np.full(len(errors), len(first))
    best[first] = ranks
    np.minimum.at(best, pairs[1], ranks)
    return np.asarray(pairs[:, (best[pairs] == ranks).all(axis=0)])


def _best_partners(table: Floats, block: slice) -> tuple[Floats, Indices]:
    own = table[:, block]
    errors = np.full((PARTNERS + 1, own.shape[1]), np.inf, np.float32)
    errors[0] = merging.removal_errors(own)
    for step in range(1, PARTNERS + 1):
        others = table[:, block.start + step : block.stop + step]
        errors[step, : others.shape[1]] = merging.merging_errors(own[:, : others.shape[1]], others)
    return errors.min(axis=0), np.arange(block.start, block.stop) + errors.argmin(axis=0)
