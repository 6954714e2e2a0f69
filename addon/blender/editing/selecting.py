"""Selecting splats by their values, and deleting or separating the selected."""

import bpy
import numpy as np

from ...errors import InputError
from ...splats import SH_CONSTANT
from ...splats.subsets import Mask
from .. import attributes, objects
from ..pointcloud import BASE, is_splat
from . import values, watch
from .operator import SplatEdit, editable, leave_edit_mode, own_cloud

FAINT = 0.05
LARGEST_PERCENT = 1


class SelectBy(SplatEdit):
    """Subclasses have `matches`, which gives a mask. A selection shows only in Edit Mode, so they enter it."""

    mode: bpy.props.EnumProperty(
        name="Mode",
        items=[
            ("SET", "Set", "Replace the selection"),
            ("ADD", "Extend", "Add to the selection"),
            ("SUB", "Subtract", "Take away from the selection"),
            ("AND", "Intersect", "Keep only the selected splats that match"),
        ],
        options={"SKIP_SAVE"},
    )

    def edit(self, context: bpy.types.Context, object: bpy.types.Object) -> str:
        cloud = editable(editable(object).data)
        if object.mode != "EDIT":
            if not object.visible_get():
                raise InputError(f"{object.name}: is hidden")
            objects.select_only(context, object)
            bpy.ops.object.mode_set(mode="EDIT")
        new, old = self.matches(object), attributes.selection(cloud)
        chosen = {"SET": new, "ADD": old | new, "SUB": old & ~new, "AND": old & new}[self.mode]
        attributes.select(cloud, chosen)
        return f"Selected {np.count_nonzero(chosen):,} of {len(chosen):,} splats"

    def has_range(self) -> bool:
        return any(map(self.properties.is_property_set, ("minimum", "maximum")))


class SPLATSMITH_OT_select_by_opacity(SelectBy):
    """Select the splats in a range of opacity: at first, the faint ones"""

    bl_idname = "splatsmith.select_by_opacity"
    bl_label = "Select by Opacity"

    minimum: bpy.props.FloatProperty(name="Minimum", min=0, max=1, subtype="FACTOR", options={"SKIP_SAVE"})
    maximum: bpy.props.FloatProperty(name="Maximum", default=1, min=0, max=1, subtype="FACTOR", options={"SKIP_SAVE"})

    def matches(self, object: bpy.types.Object) -> Mask:
        if not self.has_range():
            self.maximum = FAINT
        opacities = attributes.read(object.data, BASE)[:, 3]
        return np.asarray((opacities >= self.minimum) & (opacities <= self.maximum))


class SPLATSMITH_OT_select_by_size(SelectBy):
    """Select splats by the standard deviation along their longest axis: at first, the largest hundredth"""

    bl_idname = "splatsmith.select_by_size"
    bl_label = "Select by Size"

    minimum: bpy.props.FloatProperty(name="Minimum", min=0, precision=4, subtype="DISTANCE", options={"SKIP_SAVE"})
    maximum: bpy.props.FloatProperty(
        name="Maximum", default=np.inf, min=0, precision=4, subtype="DISTANCE", options={"SKIP_SAVE"}
    )

    def matches(self, object: bpy.types.Object) -> Mask:
        x, y, z = np.abs(attributes.read(object.data, "scale")).T
        sizes = np.maximum(np.maximum(x, y), z) * abs(object.matrix_world.determinant()) ** (1 / 3)
        if len(sizes) and not self.has_range():
            self.minimum = np.nanpercentile(sizes, 100 - LARGEST_PERCENT)
        return np.asarray((sizes >= self.minimum) & (sizes <= self.maximum))


class SPLATSMITH_OT_select_by_color(SelectBy):
    """Select the splats whose color, averaged over all views, is near one color"""

    bl_idname = "splatsmith.select_by_color"
    bl_label = "Select by Color"

    color: bpy.props.FloatVectorProperty(name="Color", default=(1, 1, 1), min=0, max=1, subtype="COLOR_GAMMA")
    tolerance: bpy.props.FloatProperty(
        name="Tolerance",
        description="How far each sRGB channel may differ",
        default=0.1,
        min=0,
        max=1,
        subtype="FACTOR",
    )

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        return set(context.window_manager.invoke_props_dialog(self))

    def matches(self, object: bpy.types.Object) -> Mask:
        channels = zip(attributes.read(object.data, BASE).T, self.color, strict=False)
        near = [np.abs((0.5 + SH_CONSTANT * terms).clip(0, 1) - wanted) <= self.tolerance for terms, wanted in channels]
        return np.asarray(np.logical_and.reduce(near))


class OnSelection(SplatEdit):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select splats in Edit Mode")
        return context.mode == "EDIT_POINTCLOUD" and is_splat(context.view_layer.objects.active)


class SPLATSMITH_OT_delete(OnSelection):
    """Delete the selected splats"""

    bl_idname = "splatsmith.delete"
    bl_label = "Delete"

    def edit(self, context: bpy.types.Context, _object: bpy.types.Object) -> str:
        clouds = {object.data for object in context.objects_in_mode}
        before = [(cloud, attributes.selection(cloud), attributes.texts([cloud])) for cloud in clouds]
        bpy.ops.pointcloud.delete()
        for cloud, selected, texts in before:
            attributes.restore_texts(cloud, texts, ~selected)
        return f"Deleted {sum(np.count_nonzero(selected) for _, selected, _ in before):,} splats"


class SPLATSMITH_OT_separate(OnSelection):
    """Move the selected splats to an object of their own"""

    bl_idname = "splatsmith.separate"
    bl_label = "Separate"

    def edit(self, context: bpy.types.Context, object: bpy.types.Object) -> str:
        if not (selected := attributes.selection(object.data)).any():
            raise InputError(f"{object.name}: no splats are selected")
        with watch.paused():
            leave_edit_mode(context)
            cloud, texts, earlier = own_cloud(object), attributes.texts([object.data]), set(bpy.data.objects)
            objects.select_only(context, object)
            bpy.ops.object.mode_set(mode="EDIT")
            bpy.ops.pointcloud.separate()
            leave_edit_mode(context)
            (piece,) = set(bpy.data.objects) - earlier
            values.copy_properties(cloud, piece.data)
            attributes.restore_texts(cloud, texts, ~selected)
            attributes.restore_texts(piece.data, texts, selected)
        objects.select_only(context, piece)
        return f"Moved {len(piece.data.points):,} splats to {piece.name}"


register, unregister = bpy.utils.register_classes_factory(
    [
        SPLATSMITH_OT_select_by_opacity,
        SPLATSMITH_OT_select_by_size,
        SPLATSMITH_OT_select_by_color,
        SPLATSMITH_OT_delete,
        SPLATSMITH_OT_separate,
    ]
)
