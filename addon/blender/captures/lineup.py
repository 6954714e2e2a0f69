"""How the scene's cameras differ from the capture that was imported."""

from dataclasses import replace

import bpy
import numpy as np

from ...formats.lineup import Change, Lineup
from ...splats import Doubles
from .. import cameras, schema
from . import framing, tree
from .added import additions
from .members import Members
from .world import World

ROUNDING = 2e-6  # what float32 adds to a matrix that is taken apart and put together again, as by Clear Parent


def lineup_of(context: bpy.types.Context, members: Members) -> Lineup:
    context.view_layer.update()
    parent = members.parent
    world = World(parent, np.array(parent[schema.ORIGIN] if parent else (0, 0, 0), np.float64))
    changed: list[Change] = []
    for name, copies in members.imported.items():
        # Of duplicates, an untouched one is the photo's. The others were made to look from elsewhere.
        changes = [_change(context.scene, name, camera, world) for camera in copies]
        if all(changes):
            changed += filter(None, changes[:1])
    return replace(
        additions(context.scene, members.added, world),
        removed=[name for name in parent.get(tree.PHOTOS, ()) if name not in members.imported] if parent else [],
        changed=changed,
        seed_motion=_seed_motion(parent, world) if parent else None,
    )


def _change(scene: bpy.types.Scene, name: str, object: bpy.types.Object, world: World) -> Change | None:
    imported = object[tree.IMPORTED]
    moved = _differs(world.local(object), np.reshape(imported["matrix"], (4, 4)))
    refocused = object.data.type != "PERSP" or cameras.optics(object.data) != imported["optics"].to_dict()
    if not (moved or refocused):
        return None
    return Change(name, world.camera(object, framing.frame_of(scene, object)), moved, refocused)


def _seed_motion(parent: bpy.types.Object, world: World) -> Doubles | None:
    """The points follow their object, so that they stay with the cameras when the parent's transform is applied."""
    seeds = next((child for child in parent.children if tree.SEEDS in child), None)
    if seeds is None or not _differs(world.local(seeds), np.eye(4)):
        return None
    return np.asarray(world.matrix(seeds) @ np.linalg.inv(world.from_parent), np.float64)


def _differs(matrix: Doubles, imported: Doubles) -> bool:
    """Each column is judged by its own length, so the capture's unit does not matter."""
    return bool((np.abs(matrix - imported) > ROUNDING * np.linalg.norm(imported, axis=0)).any())
