"""Bringing a run's result into the scene."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...formats.ply import read_ply
from ...splats.progress import stage
from .. import objects, pointcloud
from ..background import state
from ..captures import building, tree
from ..captures.world import World
from ..editing.capture_link import capture_from_object
from ..render.colour import show_photo_colours

RESULT_KEYS = ("output", "stopped", "steps", "training_seconds", "device", "psnr", "ssim")


class Arrival:
    """Made when the run starts. It refers to no datablock, since the user works on and undoes meanwhile."""

    def __init__(self, activity: state.Activity, parent: bpy.types.Object, edited: bpy.types.Object | None) -> None:
        self._activity, self._edited_uid = activity, edited.session_uid if edited else 0
        self._name, self._place = f"{parent.name} Splat", parent.matrix_world.copy()

    def add(self, result: dict[str, Any]) -> None:
        with stage(0, 0.5):
            splats = read_ply(Path(result["output"]), by_term=True)
        with stage(0.5, 1):
            object = pointcloud.to_object(splats, self._name)
        object[tree.RESULT] = {key: result[key] for key in RESULT_KEYS if result[key] is not None}
        parent = self._activity.capture
        if not (parent and parent.users_collection):  # deleted or undone, which is no reason to lose the result
            object.matrix_basis = self._place
            bpy.context.scene.collection.objects.link(object)
        elif self._activity.kind == "refine":
            self._add_refined(parent, object)
        else:
            building.replace_splats(parent, object)
        objects.select_only(bpy.context, object)
        if change := show_photo_colours(bpy.context.scene):
            state.messages.append(state.Message(self._activity.kind, change))

    def _add_refined(self, parent: bpy.types.Object, refined: bpy.types.Object) -> None:
        """What this run gave when it was stopped is put away. Other splats stay: they may be separated pieces."""
        folder = Path(refined[tree.RESULT]["output"]).parent
        for child in parent.children:
            if Path(child.get(tree.RESULT, {}).get("output", "")).parent == folder:
                objects.put_away(child)
        building.add_splat(parent, refined)
        if edited := objects.with_uid(self._edited_uid):
            _take_place_of(edited, refined)


def _take_place_of(edited: bpy.types.Object, refined: bpy.types.Object) -> None:
    parent_from_edited = capture_from_object(edited) if tree.owner(edited) == refined.parent else None
    if parent_from_edited is not None and np.linalg.det(parent_from_edited):
        moved = World(refined.parent, np.zeros(3)).local(edited) @ np.linalg.inv(parent_from_edited)
        place = Matrix(moved.tolist()) @ refined.matrix_basis
        refined.matrix_basis = place
        refined.matrix_parent_inverse = place @ refined.matrix_basis.inverted_safe()  # the shear, which a basis drops
    objects.put_away(edited)
