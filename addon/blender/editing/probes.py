"""A few of a point cloud's splats: enough to tell what was done to all."""

import random
from dataclasses import dataclass
from typing import Self

import bpy
import numpy as np
from numpy.typing import NDArray

from ...splats import Doubles
from ..schema import HARMONIC

PROBES = 32
TOLERANCE = 1e-5  # of the largest coordinate: a hundred times float32's rounding
SHAPES = {"scale": "vector", "rotation": "value", HARMONIC.format(0): "vector"}


@dataclass(frozen=True, eq=False)
class Probe:
    rows: NDArray[np.intp]
    positions: Doubles  # (n, 3)
    shapes: bytes  # what a matrix should change besides

    @classmethod
    def at(cls, cloud: bpy.types.PointCloud, rows: NDArray[np.intp]) -> Self:
        def values(name: str, key: str) -> list[object]:
            items = cloud.attributes[name].data if name in cloud.attributes else None
            return [getattr(items[row], key, ())[:] for row in rows.tolist()] if items else []

        shapes = b"".join(np.array(values(name, key), np.float32).tobytes() for name, key in SHAPES.items())
        return cls(rows, np.array(values("position", "vector"), np.float64).reshape(-1, 3), shapes)

    @property
    def signature(self) -> bytes:
        return self.positions.tobytes() + self.shapes

    def leads_to(self, after: Self, matrix: Doubles) -> bool:
        """Whether the matrix takes these positions to those."""
        old, new = self._finite_pairs(after)
        moved = old @ matrix[:3, :3].T
        size = max(np.abs(moved).max(initial=0), np.abs(new).max(initial=0))
        return bool(np.abs(moved + matrix[:3, 3] - new).max(initial=0) <= TOLERANCE * size)

    def map_to(self, after: Self) -> Doubles | None:
        """The plainest affine map that takes these positions to those, since few or flat ones allow many."""
        old, new = self._finite_pairs(after)
        if not len(old):
            return None
        spokes, new_spokes = old - old.mean(0), new - new.mean(0)
        for fit in _shift, _turn_and_scale, _stretch:
            matrix = np.eye(4)
            matrix[:3, :3] = fit(spokes, new_spokes)
            matrix[:3, 3] = new.mean(0) - matrix[:3, :3] @ old.mean(0)
            if self.leads_to(after, matrix):
                return matrix
        return None

    def _finite_pairs(self, after: Self) -> tuple[Doubles, Doubles]:
        finite = np.isfinite(np.hstack([self.positions, after.positions])).all(axis=1)
        return self.positions[finite], after.positions[finite]


def spread(count: int) -> NDArray[np.intp]:
    """Rows all over `count` points. They are irregular, as even steps through a grid of points lie on one line."""
    if count <= PROBES:
        return np.arange(count)
    return np.array(random.Random(0).sample(range(count), PROBES), np.intp)


def _shift(_old: Doubles, _new: Doubles) -> Doubles:
    return np.eye(3)


def _turn_and_scale(old: Doubles, new: Doubles) -> Doubles:
    """Kabsch's fit. The trace of the identity in it picks the least turn for points on a line."""
    overlap = new.T @ old
    left, _, right = np.linalg.svd(overlap + 1e-7 * np.abs(overlap).max() * np.eye(3))
    left[:, 2] *= np.linalg.det(left @ right)
    return np.asarray(left @ right * np.linalg.norm(new) / (np.linalg.norm(old) or 1), np.float64)


def _stretch(old: Doubles, new: Doubles) -> Doubles:
    """It leaves alone the directions that the points do not span."""
    return np.asarray(np.eye(3) + np.linalg.lstsq(old, new - old, rcond=TOLERANCE)[0].T, np.float64)
