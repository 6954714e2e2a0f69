"""Refine: training an edited splat further."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...errors import InputError
from ...settings import TrainSettings
from ...splats.transform import transformed
from .. import objects, pointcloud, properties
from ..background import state
from ..background.operators import JobOperator
from ..captures import members, tree
from ..editing import capture_from_object, edited_splat, shown_splats
from .start import Request, start_training


@properties.declares(TrainSettings, options={"SKIP_SAVE", "HIDDEN"})
class SPLATSMITH_OT_refine(JobOperator):
    """Train the splat further against its capture, into a new object. What was cut away stays away"""

    bl_idname = "splatsmith.refine"
    bl_label = "Refine"
    kind = "train"

    def start(self, context: bpy.types.Context) -> state.Activity:
        if (edited := edited_splat(context)) is None:
            raise InputError("Select the splat to refine")
        if edited.mode == "EDIT":
            bpy.ops.object.mode_set(mode="OBJECT")
        parent, parent_from_edited = tree.owner(edited), capture_from_object(edited)
        if parent is None or parent_from_edited is None:
            raise InputError(f"{edited.name}: belongs to no capture. Line it up with one, and parent it to that")
        shown = replace(shown_splats(edited, context.evaluated_depsgraph_get()), origin=np.zeros(3))
        splats = replace(transformed(shown, parent_from_edited), origin=np.array(parent[pointcloud.ORIGIN]))
        request = replace(Request.of(self, context), refined=splats)
        activity = start_training(context, members.of(context.scene, parent), request)

        deliver, edited_uid = activity.deliver, edited.session_uid

        def take_its_place(result: dict[str, Any]) -> None:
            assert deliver
            deliver(result)
            edited = next((each for each in bpy.context.scene.objects if each.session_uid == edited_uid), None)
            if "output" in result and edited and (refined := bpy.context.view_layer.objects.active).parent:
                world_from_parent = edited.matrix_world @ Matrix(np.linalg.inv(parent_from_edited))
                refined.matrix_world = world_from_parent @ refined.matrix_basis
                objects.put_away(edited)

        activity.deliver = take_its_place
        return activity
