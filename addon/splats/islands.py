"""The connected parts of a scene.

The splats are drawn into a grid, each over its whole extent, so that a backdrop of a few large splats is as solid as
a surface of many small ones. The cells grow with the distance from the scene's middle, as a capture's detail does.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from .arrays import Floats
from .blocks import blocks, for_each_block
from .progress import stage
from .space import Space
from .splats import Splats
from .subsets import Indices, spread
from .transform import rotation_matrices

SIDES = (192, 152, 120, 96, 76, 60, 48, 38, 30, 24, 18, 12)  # cells along the grid, finest first
CELL_MATES = 8  # that the median splat has at least, in a grid coarse enough to hold a surface together
SOLID = 0.02  # of the cover in the median splat's cell
CLEARLY_SOLID = 0.15  # cover, however thick the rest of the scene is
CROWD_SIDE = 32  # three cells then span about 15 degrees of a background
BODY_EXTENT = 0.02  # of the solid cells: an island this wide is no floater, however few its splats
LEAST_EXTENT = 100  # cells
MOST_SAMPLES = 2048  # of one splat
ALL_SAMPLES = 4_000_000


@dataclass(frozen=True, eq=False)
class Grid:
    """All of space in a cube of cells, whose outer layer stays empty so that every cell in use has neighbours."""

    space: Space
    side: int

    def cells(self, points: Floats) -> Indices:
        x, y, z = ((self.space.contracted(points.T) + 1) * (self.side / 2)).clip(1, self.side - 2).astype(np.intp)
        return np.asarray((x * self.side + y) * self.side + z)

    def widths(self, points: Floats) -> Floats:
        return self.space.spans(points.T) * (2 / self.side)

    def neighbours(self) -> Indices:
        """The 27 steps from a cell to itself and those around it, in rising order."""
        return np.asarray(np.array(list(product((-1, 0, 1), repeat=3))) @ [self.side**2, self.side, 1])


def island_sizes(splats: Splats, strength: float) -> Floats:
    """For each splat, the number of splats in the largest island that it touches. More `strength` cuts more bridges."""
    with stage(0, 0.3):
        grid = _fitting_grid(splats.positions, strength)
        homes = np.concatenate(for_each_block(len(splats), lambda block: grid.cells(splats.positions[block])))
    with stage(0.3, 0.9):
        cover = _cover(splats, grid, homes)
    counts = np.bincount(homes, minlength=len(cover))
    solid = np.flatnonzero(
        (cover > strength * min(SOLID * np.median(cover[homes]), CLEARLY_SOLID)) | (counts > CELL_MATES)
    )
    islands = _islands(solid, grid)
    members = np.bincount(islands, counts[solid]).astype(np.float32)
    members[np.bincount(islands) >= max(BODY_EXTENT * len(solid), LEAST_EXTENT)] = np.inf
    sizes, touched = members[islands], np.zeros_like(cover)
    for step in grid.neighbours():
        touched[solid + step] = np.maximum(touched[solid + step], sizes)
    return touched[homes]


def crowds(positions: Floats, space: Space) -> Indices:
    """For each of the points (n, 3), how many lie in its part of the scene, connected or not."""
    grid = Grid(space, CROWD_SIDE)
    homes = grid.cells(positions)
    counts = np.bincount(homes, minlength=grid.side**3)
    return np.asarray(sum(counts[homes + step] for step in grid.neighbours()))


def _fitting_grid(positions: Floats, strength: float) -> Grid:
    space, stride = Space.around(positions.T), 1 + len(positions) // 500_000
    for side in SIDES:
        _, counts = np.unique(Grid(space, side).cells(positions[::stride]), return_counts=True)
        if counts[(counts - 1) * stride >= CELL_MATES].sum() >= counts.sum() / 2:
            break
    return Grid(space, round(side * np.clip(strength, 0.25, 2) ** 0.5))


def _cover(splats: Splats, grid: Grid, homes: Indices) -> Floats:
    """How many times over the splats in each cell would cover one of its faces."""

    def in_cells(block: slice) -> Floats:
        return np.sort(splats.scales[block], axis=1).T[1:] / grid.widths(splats.positions[block])

    with stage(0, 0.6):
        short, long = np.hstack(for_each_block(len(splats), in_cells))
    areas = 2 * np.pi * splats.opacities * short * long
    wanted = np.minimum(np.ceil(4 * short) * np.ceil(4 * long), MOST_SAMPLES) * (long > 0.5)
    counts = (wanted * min(1, ALL_SAMPLES / (wanted.sum() + 1))).astype(np.intp)
    cover = np.zeros(grid.side**3, np.float32)
    np.add.at(cover, homes, (areas / (counts + 1)).astype(np.float32))

    large = np.flatnonzero(counts)
    pattern = np.random.default_rng(0).standard_normal((MOST_SAMPLES, 3), np.float32)
    axes = (rotation_matrices(splats.rotations[large]) * splats.scales[large, None, :]).astype(np.float32)
    centres, shares = splats.positions[large], (areas[large] / (counts[large] + 1)).astype(np.float32)
    owners, numbers = spread(counts[large])
    with stage(0.7, 1):
        for block in blocks(len(owners)):
            offsets = np.einsum("nij,nj->ni", axes.take(owners[block], axis=0), pattern.take(numbers[block], axis=0))
            np.add.at(cover, grid.cells(centres.take(owners[block], axis=0) + offsets), shares[owners[block]])
    return cover


def _islands(cells: Indices, grid: Grid) -> Indices:
    """For each of the cells, a number that it shares with all that it is connected to."""
    numbers = np.full(grid.side**3, -1, np.int32)
    numbers[cells] = roots = np.arange(len(cells))
    for step in grid.neighbours()[14:]:
        beside = numbers[cells + step]
        pairs = np.array([np.flatnonzero(beside >= 0), beside[beside >= 0]])
        while (pairs := pairs[:, np.not_equal(*roots[pairs])]).size:
            ends = roots[pairs]
            roots[ends.max(axis=0)] = ends.min(axis=0)
            while not np.array_equal(higher := roots[roots], roots):
                roots = higher
    return roots
