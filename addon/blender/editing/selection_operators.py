"""The operators that select splats by their values, and that delete or separate the selected."""

import math
from typing import TYPE_CHECKING

import bpy

from ..schema import is_splat
from .operators import SplatEdit

if TYPE_CHECKING:
    from ...splats import Floats
    from ...splats.subsets import Mask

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
        from .selecting import select

        return select(context, object, self.matches, self.mode)

    def has_range(self) -> bool:
        return any(map(self.properties.is_property_set, ("minimum", "maximum")))

    def in_range(self, values: "Floats") -> "Mask":
        chosen: Mask = (values >= self.minimum) & (values <= self.maximum)
        return chosen


class SPLATSMITH_OT_select_by_opacity(SelectBy):
    """Select the splats in a range of opacity: at first, the faint ones"""

    bl_idname = "splatsmith.select_by_opacity"
    bl_label = "Select by Opacity"

    minimum: bpy.props.FloatProperty(name="Minimum", min=0, max=1, subtype="FACTOR", options={"SKIP_SAVE"})
    maximum: bpy.props.FloatProperty(name="Maximum", default=1, min=0, max=1, subtype="FACTOR", options={"SKIP_SAVE"})

    def matches(self, object: bpy.types.Object) -> "Mask":
        from .selecting import opacities_of

        if not self.has_range():
            self.maximum = FAINT
        return self.in_range(opacities_of(object))


class SPLATSMITH_OT_select_by_size(SelectBy):
    """Select splats by the standard deviation along their longest axis: at first, the largest hundredth"""

    bl_idname = "splatsmith.select_by_size"
    bl_label = "Select by Size"

    minimum: bpy.props.FloatProperty(name="Minimum", min=0, precision=4, subtype="DISTANCE", options={"SKIP_SAVE"})
    maximum: bpy.props.FloatProperty(
        name="Maximum", default=math.inf, min=0, precision=4, subtype="DISTANCE", options={"SKIP_SAVE"}
    )

    def matches(self, object: bpy.types.Object) -> "Mask":
        from .selecting import least_of_largest, sizes_of

        if len(sizes := sizes_of(object)) and not self.has_range():
            self.minimum = least_of_largest(sizes, LARGEST_PERCENT)
        return self.in_range(sizes)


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

    def matches(self, object: bpy.types.Object) -> "Mask":
        from .selecting import by_colour

        return by_colour(object, self.color, self.tolerance)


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
        from .selecting import delete

        return delete(context)


class SPLATSMITH_OT_separate(OnSelection):
    """Move the selected splats to an object of their own"""

    bl_idname = "splatsmith.separate"
    bl_label = "Separate"

    def edit(self, context: bpy.types.Context, object: bpy.types.Object) -> str:
        from .selecting import separate

        return separate(context, object)


register, unregister = bpy.utils.register_classes_factory(
    [
        SPLATSMITH_OT_select_by_opacity,
        SPLATSMITH_OT_select_by_size,
        SPLATSMITH_OT_select_by_color,
        SPLATSMITH_OT_delete,
        SPLATSMITH_OT_separate,
    ]
)
