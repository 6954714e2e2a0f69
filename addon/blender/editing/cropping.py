"""Crop, Apply Crop and Remove Crop."""

import bpy

from ...errors import InputError
from .. import objects
from ..captures import tree
from ..parts import additions
from . import crops, watch
from .operator import SplatEdit, editable, leave_edit_mode, own_cloud


class SPLATSMITH_OT_crop(SplatEdit):
    """Hide the splats outside a shape: the selected empty or mesh, or else a new one around the subject"""

    bl_idname = "splatsmith.crop"
    bl_label = "Crop"

    shape: bpy.props.StringProperty(
        name="Shape", description="The name of an empty or a closed mesh", options={"HIDDEN", "SKIP_SAVE"}
    )
    type: bpy.props.EnumProperty(
        name="New Shape",
        description="What to add if no shape is chosen",
        items=[("BOX", "Box", ""), ("SPHERE", "Sphere", "")],
    )
    invert: bpy.props.BoolProperty(name="Invert", description="Keep what is outside the shape", options={"SKIP_SAVE"})

    def edit(self, context: bpy.types.Context, object: bpy.types.Object) -> str:
        editable(object)
        if (shape := self._chosen(context, object)) is None:
            shape = crops.handy_shape(object, self.type == "SPHERE")
        if not shape.users_collection:
            objects.link(context, shape)
        leave_edit_mode(context)
        crops.add(object, shape, self.invert)
        objects.select_only(context, shape)  # ready to be moved
        context.view_layer.objects.active = object
        return f"Cropped to {shape.name}. Nothing is deleted until Apply Crop"

    def _chosen(self, context: bpy.types.Context, object: bpy.types.Object) -> bpy.types.Object | None:
        if self.shape:
            shape = bpy.data.objects.get(self.shape)
            if shape is None or shape.type not in crops.SHAPE_TYPES:
                raise InputError(f"{self.shape}: is not the name of an empty or a mesh")
            return shape
        taken = [object.parent, *map(crops.shape_of, crops.crops_of(object))]
        selected = (each for each in context.view_layer.objects.selected if each.type in crops.SHAPE_TYPES)
        shapes = [each for each in selected if each not in taken and tree.SOURCE not in each]
        if len(shapes) > 1:
            raise InputError(f"Select one shape to crop to, not {len(shapes)}")
        return next(iter(shapes), None)


class SPLATSMITH_OT_apply_crop(SplatEdit):
    """Delete the splats that the crops hide"""

    bl_idname = "splatsmith.apply_crop"
    bl_label = "Apply Crop"

    def edit(self, context: bpy.types.Context, object: bpy.types.Object) -> str:
        crops.check_applicable(editable(object), context.evaluated_depsgraph_get())
        leave_edit_mode(context)
        with watch.paused():
            count = len(own_cloud(object).points)
            crops.apply(object)
        objects.select_only(context, object)
        return f"Deleted {count - len(object.data.points):,} of {count:,} splats"


class SPLATSMITH_OT_remove_crop(SplatEdit):
    """Show again what a crop hides"""

    bl_idname = "splatsmith.remove_crop"
    bl_label = "Remove Crop"

    modifier: bpy.props.StringProperty(
        name="Modifier", description="The crop's name, or none for all", options={"HIDDEN", "SKIP_SAVE"}
    )

    def edit(self, context: bpy.types.Context, object: bpy.types.Object) -> str:
        chosen = [crop for crop in crops.crops_of(editable(object)) if self.modifier in {"", crop.name}]
        if not chosen:
            raise InputError(f"{object.name}: has no crop {self.modifier}".strip())
        leave_edit_mode(context)
        for crop in chosen:
            crops.remove(object, crop)
        objects.select_only(context, object)
        return "Removed the crop"


register, unregister = additions(
    [SPLATSMITH_OT_crop, SPLATSMITH_OT_apply_crop, SPLATSMITH_OT_remove_crop],
    handlers={"depsgraph_update_post": crops.drop_deleted_shapes},
)
