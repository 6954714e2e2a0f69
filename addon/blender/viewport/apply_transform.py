"""Finishes Blender's Apply Transform, which moves the positions of splats and nothing else of them.

No handler announces it. It shows as an object whose matrix changed while its points moved to make up for that.
"""

from dataclasses import dataclass

import bpy
import numpy as np

from ...splats import Doubles
from ...splats.transform import transformed
from ..pointcloud import HARMONIC, UP, from_pointcloud, is_splat, write_attribute

PROBES = 8
TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Probe:
    """A few of a point cloud's splats: enough to tell what was done to all."""

    positions: Doubles  # (4, n), homogeneous columns
    shapes: tuple[float, ...]

    @property
    def signature(self) -> tuple[bytes, tuple[float, ...]]:
        return self.positions.tobytes(), self.shapes


_seen: dict[int, tuple[Doubles, Probe]] = {}  # each object's matrix and splats, by its session_uid
# Blender stores the undo step before any handler runs, so undo and redo can bring half-applied splats back.
_half_applied: dict[tuple[int, object], Doubles] = {}


def _probe(cloud: bpy.types.PointCloud) -> Probe:
    count = len(cloud.points)
    indices = range(0, count, 1 + count // PROBES)
    positions, scales, rotations = (cloud.attributes[name].data for name in ("position", "scale", "rotation"))
    return Probe(
        np.array([(*positions[i].vector, 1) for i in indices], np.float64).reshape(-1, 4).T,
        tuple(value for i in indices for value in (*scales[i].vector, *rotations[i].value)),
    )


def _state(object: bpy.types.Object) -> tuple[Doubles, Probe]:
    return np.array(object.matrix_parent_inverse @ object.matrix_basis, np.float64), _probe(object.data)


def _applied_matrix(before: tuple[Doubles, Probe], after: tuple[Doubles, Probe]) -> Doubles | None:
    (old_matrix, old), (new_matrix, new) = before, after
    if old.shapes != new.shapes or np.array_equal(old.positions, new.positions):
        return None
    if np.array_equal(old_matrix[:3, :3], new_matrix[:3, :3]) or not np.linalg.det(new_matrix):
        return None
    applied = np.linalg.solve(new_matrix, old_matrix)
    fits = np.abs(applied @ old.positions - new.positions).max() <= TOLERANCE * np.abs(new.positions).max()
    return np.asarray(applied, np.float64) if fits else None


def _finish(cloud: bpy.types.PointCloud, applied: Doubles) -> None:
    splats = transformed(from_pointcloud(cloud), applied)
    write_attribute(cloud, "scale", "FLOAT_VECTOR", splats.scales)
    write_attribute(cloud, "rotation", "QUATERNION", splats.rotations)
    for term in range(1, splats.harmonics.shape[1]):
        write_attribute(cloud, HARMONIC.format(term - 1), "FLOAT_VECTOR", splats.harmonics[:, term])
    if splats.up is not None:
        cloud[UP] = splats.up.tolist()
    cloud.update_tag()


@bpy.app.handlers.persistent
def _watch(_scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    if bpy.app.timers.is_registered(_start_over):  # timers do not run in the background
        bpy.app.timers.unregister(_start_over)
        _start_over()
    updated = [update.id.original for update in depsgraph.updates if isinstance(update.id, bpy.types.Object)]
    for object in filter(is_splat, updated):
        now = _state(object)
        before = _seen.get(object.session_uid)
        # Once finished, the shapes differ from before, so another user of the same data leaves it alone.
        if before and (applied := _applied_matrix(before, now)) is not None:
            _half_applied[object.data.session_uid, now[1].signature] = applied
            _finish(object.data, applied)
            now = _state(object)
        _seen[object.session_uid] = now


@bpy.app.handlers.persistent
def _start_over(*_: object) -> None:
    _seen.clear()
    for object in filter(is_splat, bpy.data.objects):
        applied = _half_applied.get((object.data.session_uid, _probe(object.data).signature))
        if applied is not None:
            _finish(object.data, applied)
        _seen[object.session_uid] = _state(object)


HANDLERS = {
    "depsgraph_update_post": _watch,
    "undo_post": _start_over,
    "redo_post": _start_over,
    "load_post": _start_over,
}


def register() -> None:
    for name, handler in HANDLERS.items():
        getattr(bpy.app.handlers, name).append(handler)
    bpy.app.timers.register(_start_over)  # the open file cannot be read during registration


def unregister() -> None:
    if bpy.app.timers.is_registered(_start_over):
        bpy.app.timers.unregister(_start_over)
    for name, handler in HANDLERS.items():
        getattr(bpy.app.handlers, name).remove(handler)
    _seen.clear()
    _half_applied.clear()
