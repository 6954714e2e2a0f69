"""The sidebar's Edit panel, in the order that a splat is usually finished."""

from typing import ClassVar

import bpy

from .. import widgets
from ..background import state
from ..panels import Sidebar
from . import crops
from .target import edited_splat


class SPLATSMITH_PT_edit(Sidebar):
    bl_label = "Edit"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return edited_splat(context) is not None

    def draw(self, context: bpy.types.Context) -> None:
        self._draw_crops(edited_splat(context))
        column = self.layout.column(align=True)
        column.operator("splatsmith.remove_floaters", icon="BRUSH_DATA")
        column.operator("splatsmith.adjust_color", icon="COLOR")
        row = column.row(align=True)
        row.operator("splatsmith.reduce", icon="MOD_DECIM")
        row.operator("splatsmith.lower_sh_degree", text="SH Degree", icon="SHADING_RENDERED")
        if state.running and state.running.kind == "refine":
            widgets.progress(self.layout, state.running)
        else:
            self.layout.operator("splatsmith.refine", icon="PLAY")
        widgets.messages(context, self.layout, "refine")

    def _draw_crops(self, object: bpy.types.Object) -> None:
        column = self.layout.column(align=True)
        row = column.row(align=True)
        row.operator("splatsmith.crop", text="Crop to Box", icon="CUBE").type = "BOX"
        row.operator("splatsmith.crop", text="Sphere", icon="SPHERE").type = "SPHERE"
        for crop in crops.crops_of(object):
            row = column.row(align=True)
            row.prop(crops.setting(crop, "Shape"), "value", text="")
            row.prop(crops.setting(crop, "Invert"), "value", text="", icon="ARROW_LEFTRIGHT")
            row.prop(crop, "show_viewport", text="")
            row.operator("splatsmith.remove_crop", text="", icon="X").modifier = crop.name
        if crops.live_crops(object):
            column.operator("splatsmith.apply_crop", icon="CHECKMARK")


class SPLATSMITH_PT_edit_select(Sidebar):
    bl_label = "Select and Arrange"
    bl_parent_id = "SPLATSMITH_PT_edit"
    bl_options: ClassVar = {"DEFAULT_CLOSED"}

    def draw(self, _context: bpy.types.Context) -> None:
        column = self.layout.column(align=True)
        row = column.row(align=True)
        for name in "Opacity", "Size", "Color":
            row.operator(f"splatsmith.select_by_{name.lower()}", text=name)
        row = column.row(align=True)
        for name in "delete", "separate", "join":
            row.operator(f"splatsmith.{name}")
        self.layout.operator("splatsmith.apply_transform")


register, unregister = bpy.utils.register_classes_factory([SPLATSMITH_PT_edit, SPLATSMITH_PT_edit_select])
