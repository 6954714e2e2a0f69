"""Which splat an edit acts on, and whether it may."""

import bpy

from ...errors import InputError
from ..captures.tree import current_splat
from ..schema import is_splat
from . import crops


def edited_splat(context: bpy.types.Context) -> bpy.types.Object | None:
    """The active splat, or else the one that the active shape crops, a selected one, or the current capture's."""
    objects = context.view_layer.objects
    if is_splat(active := objects.active) or context.mode != "OBJECT":
        return active if is_splat(active) else None
    if active and active.type in crops.SHAPE_TYPES:
        for object in filter(is_splat, objects):
            if active in map(crops.shape_of, crops.crops_of(object)):
                return object
    return next(filter(is_splat, objects.selected), None) or current_splat(context)


def editable[Block: bpy.types.ID](block: Block) -> Block:
    if not block.is_editable or block.override_library:
        raise InputError(f"{block.name}: is linked from another file; make it local first")
    return block


def leave_edit_mode(context: bpy.types.Context) -> None:
    """Edit Mode's undo steps hold only attributes, so whatever changes objects has to."""
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


def own_cloud(object: bpy.types.Object) -> bpy.types.PointCloud:
    """Its data, after parting from any linked duplicates, whose look must not change."""
    if object.data.users - object.data.use_fake_user > 1 or object.data.library or object.data.override_library:
        object.data = object.data.copy()
    return object.data
