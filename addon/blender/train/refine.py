"""Refine: training an edited splat further."""

from dataclasses import replace

import bpy
import numpy as np

from ...errors import InputError
from ...splats import Doubles, Splats
from ...splats.progress import counted, stage
from ...splats.transform import joined, transformed
from .. import matrices, schema
from ..background import state
from ..background.operators import JobOperator
from ..captures import members, tree
from ..editing.capture_link import capture_from_object
from ..editing.target import edited_splat, leave_edit_mode
from ..shown_splats import shown_by
from .start import Request, start_training


def start_refining(operator: JobOperator, context: bpy.types.Context) -> state.Activity:
    if (edited := edited_splat(context)) is None:
        raise InputError("Select the splat to refine")
    leave_edit_mode(context)
    parent, parent_from_edited = tree.owner(edited), capture_from_object(edited)
    if parent is None or parent_from_edited is None:
        raise InputError(f"{edited.name}: belongs to no capture. Line it up with one, and parent it to that")
    if not np.linalg.det(matrices.world_matrix(edited)):
        raise InputError(f"{edited.name}: has a scale of zero")
    request = Request.of(operator, context)
    with stage(0, 0.7):
        splats = _shown(edited, context.evaluated_depsgraph_get(), parent_from_edited)
    request = replace(request, refined=replace(splats, origin=splats.origin + np.array(parent[schema.ORIGIN])))
    with stage(0.7, 1):
        return start_training(context, members.of(context.scene, parent), request, edited)


def _shown(edited: bpy.types.Object, depsgraph: bpy.types.Depsgraph, parent_from_edited: Doubles) -> Splats:
    """In the frame of the capture's parent."""
    with stage(0, 0.6):
        shown = [each for each in shown_by([edited], depsgraph) if len(each.splats)]
    if not shown:
        raise InputError(f"{edited.name}: shows no splats to refine. Check its crops, and that it is enabled")
    world_from_edited = np.array(edited.evaluated_get(depsgraph).matrix_world, np.float64)
    parent_from_world = parent_from_edited @ np.linalg.inv(world_from_edited)
    copies = [(each.splats, place) for each in shown for place in each.places(parent_from_world)]
    with stage(0.6, 1):
        return joined([transformed(splats, place) for splats, place in counted(copies)])
