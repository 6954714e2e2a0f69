"""The splats that objects show, as one set."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import bpy
import numpy as np

from ..splats import Doubles, Splats
from . import pointcloud, schema

SNAP = 1e-5  # Blender's matrices are float32, and come from angles


@dataclass(frozen=True, eq=False)
class Shown:
    """One evaluated point cloud, in its own frame and without its origin, and everywhere that an object puts it."""

    owner: bpy.types.Object
    splats: Splats
    world_from_cloud: list[Doubles]

    def places(self, target_from_world: Doubles) -> list[Doubles]:
        return [_snapped(target_from_world @ matrix) for matrix in self.world_from_cloud]


def shown_by(owners: Collection[bpy.types.Object], depsgraph: bpy.types.Depsgraph) -> list[Shown]:
    """After their modifiers, with their instances. A hidden splat counts as if it were shown."""
    found: dict[tuple[int, int], Shown] = {}

    def add(owner: bpy.types.Object, evaluated: bpy.types.Object, matrix: Doubles) -> None:
        if schema.is_splat(evaluated):
            key = owner.session_uid, evaluated.data.as_pointer()
            if key not in found:
                splats = pointcloud.from_evaluated(evaluated.data, evaluated.original)
                found[key] = Shown(owner, replace(splats, origin=np.zeros(3)), [])
            found[key].world_from_cloud.append(np.array(matrix, np.float64))

    wanted = set(owners)
    for instance in depsgraph.object_instances:
        if instance.show_self and (owner := (instance.parent or instance.object).original) in wanted:
            add(owner, instance.object, instance.matrix_world)
    for owner in wanted - {shown.owner for shown in found.values()}:
        # One that is disabled in viewports has not had its modifiers applied.
        if not owner.visible_get() and (evaluated := owner.evaluated_get(depsgraph)).is_evaluated:
            add(owner, evaluated, evaluated.matrix_world)
    return list(found.values())


def _snapped(matrix: Doubles) -> Doubles:
    """Exact where it only swaps axes, so that splats that were not moved keep their very coordinates."""
    linear = matrix[:3, :3]
    if np.abs(linear - linear.round()).max() < SNAP and np.abs(linear.round()).sum(0).all():
        linear[:] = linear.round()
    return matrix
