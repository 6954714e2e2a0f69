"""Which splats hang apart from the body of a scene.

The splats are drawn into a grid, each over its whole extent, so that a backdrop of a few large splats is as solid as
a surface of many small ones. The cells grow with the distance from the scene's middle, as a capture's detail does.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from .arrays import Floats
from .batches import blocks, spread
from .splats import Splats
from .subsets import Indices, Mask
from .transform import rotation_matrices

SIDES = (192, 152, 120, 96, 76, 60, 48, 38, 30, 24, 18, 12)  # cells along the grid, finest first
CELL_MATES = 8  # that the median splat has at least, in a grid coarse enough to hold a surface together
SOLID = 0.02  # of the cover in the median splat's cell
BODY_SHARE = 0.005  # of the splats: a larger island is a thing of its own
BODY_EXTENT = 0.02  # of the solid cells: likewise
MOST_SAMPLES = 2048  # of one splat
ALL_SAMPLES = 4_000_000


@dataclass(frozen=True, eq=False)
class Grid:
    """All of space in a cube of cells, whose outer layer stays empty so that every cell in use has neighbours."""

    middle: Floats
    radius: float  # at which cells are twice as wide as in the middle
    side: int

    def cells(self, points: Floats) -> Indices:
        places = (points - self.middle) / self._spans(points)[:, None]
        x, y, z = ((places + 1) * (self.side / 2)).clip(1, self.side - 2).astype(np.intp).T
        return np.asarray((x * self.side + y) * self.side + z)

    def widths(self, points: Floats) -> Floats:
        return self._spans(points) * (2 / self.side)

    def neighbours(self) -> Indices:
        """The 27 steps from a cell to itself and those around it, in rising order."""
        return np.array(list(product((-1, 0, 1), repeat=3))) @ [self.side**2, self.side, 1]

    def _spans(self, points: Floats) -> Floats:
        offsets = points - self.middle
        return np.asarray(self.radius + np.sqrt(np.einsum("ni,ni->n", offsets, offsets)), np.float32)


def adrift(splats: Splats, strength: float) -> Mask:
    """The splats that neither belong to a large connected part nor touch one."""
    grid = _fitting_grid(splats.positions, strength)
    homes, cover = grid.cells(splats.positions), _cover(splats, grid)
    solid = np.flatnonzero(cover > SOLID * strength * np.median(cover[homes]))
    islands = _islands(solid, grid)
    members = np.bincount(islands, np.bincount(homes, minlength=len(cover))[solid])
    large = (members >= BODY_SHARE * len(splats)) | (np.bincount(islands) >= BODY_EXTENT * len(solid))
    body, near_body = solid[large[islands]], np.zeros(len(cover), bool)
    for step in grid.neighbours():
        near_body[body + step] = True
    return ~near_body[homes]


def _fitting_grid(positions: Floats, strength: float) -> Grid:
    stride = 1 + len(positions) // 500_000
    sample = positions[::stride]
    middle = np.median(sample, axis=0)
    radius = float(np.median(np.linalg.norm(sample - middle, axis=1))) or 1.0
    for side in SIDES:
        _, homes, counts = np.unique(Grid(middle, radius, side).cells(sample), return_inverse=True, return_counts=True)
        if (np.median(counts[homes]) - 1) * stride >= CELL_MATES:
            break
    return Grid(middle, radius, round(side * np.clip(strength, 0.25, 2) ** 0.5))


def _cover(splats: Splats, grid: Grid) -> Floats:
    """How many times over the splats in each cell would cover one of its faces."""
    _, short, long = np.sort(np.abs(splats.scales), axis=1).T / grid.widths(splats.positions)
    areas = 2 * np.pi * splats.opacities * short * long
    wanted = np.minimum(np.ceil(4 * short) * np.ceil(4 * long), MOST_SAMPLES) * (long > 0.5)
    counts = (wanted * min(1, ALL_SAMPLES / (wanted.sum() + 1))).astype(np.intp)
    cover = np.zeros(grid.side**3, np.float32)
    np.add.at(cover, grid.cells(splats.positions), (areas / (counts + 1)).astype(np.float32))

    large = np.flatnonzero(counts)
    pattern = np.random.default_rng(0).standard_normal((MOST_SAMPLES, 3), np.float32)
    axes = (rotation_matrices(splats.rotations[large]) * splats.scales[large, None, :]).astype(np.float32)
    centres, shares = splats.positions[large], (areas[large] / (counts[large] + 1)).astype(np.float32)
    owners, numbers = spread(counts[large])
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
