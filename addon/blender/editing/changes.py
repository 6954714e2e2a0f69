"""Telling which of Blender's own tools has acted on a point cloud. They move positions and nothing else of a splat.

No handler announces them, so each is known by what it leaves behind.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import bpy
import numpy as np

from ...splats import Doubles
from ...splats.transform import EVEN, nearest_orthogonal
from .. import attributes
from ..schema import drawn_by_blender
from .capture_link import local_matrix
from .probes import Probe, spread


@dataclass(frozen=True, eq=False)
class Seen:
    """A point cloud object at one moment."""

    local: Doubles
    basis: Doubles
    world: Doubles
    cloud_uid: int
    by_blender: bool
    count: int
    probe: Probe
    moved_count: int  # of the points that a transform would move: in Edit Mode the selected ones, otherwise all
    moved: Probe

    @classmethod
    def of(cls, object: bpy.types.Object, cloud: bpy.types.PointCloud) -> Self:
        """`cloud` is its data, or the depsgraph's copy of that."""
        count = moved_count = len(cloud.points)
        probe = moved = Probe.at(cloud, spread(count))
        if object.mode == "EDIT":
            selected = np.flatnonzero(attributes.selection(cloud))
            moved_count, moved = len(selected), Probe.at(cloud, selected[spread(len(selected))])
        uid = object.data.session_uid
        return cls(*_matrices(object), uid, drawn_by_blender(cloud), count, probe, moved_count, moved)

    def placed_as(self, object: bpy.types.Object) -> Self:
        local, basis, world = _matrices(object)
        return replace(self, local=local, basis=basis, world=world)

    def has_points_of(self, other: Self) -> bool:
        """Whether at most their positions differ."""
        return (
            (self.count, self.moved_count) == (other.count, other.moved_count)
            and np.array_equal(self.moved.rows, other.moved.rows)
            and self.moved.shapes == other.moved.shapes
        )


def applied(before: Seen, after: Seen) -> Doubles | None:
    """Apply Transform and Set Origin: the object's matrix changed, and its points moved to make up for that."""
    if not after.has_points_of(before) or np.array_equal(before.local, after.local) or not np.linalg.det(after.local):
        return None
    matrix = np.linalg.solve(after.local, before.local).astype(np.float64)
    # Points in a plane stay put under a scale across it, so there only the object shows what was done.
    has_evidence = before.probe.signature != after.probe.signature or _was_reset(before.basis, after.basis)
    return matrix if has_evidence and before.probe.leads_to(after.probe, matrix) else None


def moved(before: Seen, after: Seen) -> Doubles | None:
    """A transform in Edit Mode, or Geometry to Origin: points moved as one."""
    if not after.has_points_of(before) or before.moved.signature == after.moved.signature:
        return None
    return before.moved.map_to(after.moved)


def joined(before: Seen, cloud: bpy.types.PointCloud, gone: Iterable[Seen]) -> list[tuple[Doubles, slice]]:
    """Join: the points of objects that have gone follow the cloud's own. Gives the matrix and the rows of each."""
    if not np.linalg.det(before.world):
        return []
    left = [(each, np.linalg.solve(before.world, each.world).astype(np.float64)) for each in gone if each.count]
    parts, start, count = [], before.count, len(cloud.points)
    while start < count:
        for each, matrix in left:
            if start + each.count <= count and each.probe.leads_to(Probe.at(cloud, start + each.probe.rows), matrix):
                break
        else:
            return []
        left = [pair for pair in left if pair[0] is not each]
        parts.append((matrix, slice(start, start + each.count)))
        start += each.count
    return parts


def separated(before: Seen, piece: Seen) -> bool:
    """Separate: a new object has the points that another had selected."""
    return piece.count == before.moved_count and piece.probe.signature == before.moved.signature


def _matrices(object: bpy.types.Object) -> tuple[Doubles, Doubles, Doubles]:
    return local_matrix(object), np.array(object.matrix_basis, np.float64), np.array(object.matrix_world, np.float64)


def _was_reset(before: Doubles, after: Doubles) -> bool:
    """Whether the scale has just become one, or the rotation none."""

    def plain_parts(basis: Doubles) -> tuple[bool, bool]:
        linear = basis[:3, :3]
        is_unscaled = np.allclose(linear.T @ linear, np.eye(3), atol=EVEN) and np.linalg.det(linear) > 0
        return bool(is_unscaled), np.allclose(nearest_orthogonal(linear), np.eye(3), atol=EVEN)

    return any(now and not then for then, now in zip(plain_parts(before), plain_parts(after), strict=True))
