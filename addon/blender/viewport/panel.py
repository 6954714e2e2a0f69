"""The sidebar's panel for the active splat object's display."""

from typing import ClassVar

import bpy

from ..panels import Sidebar
from ..schema import drawn_by_blender, is_splat
from .settings import BLENDER_HAS_SPLATS


class SPLATSMITH_PT_display(Sidebar):
    bl_label = "Viewport Display"
    bl_parent_id = "SPLATSMITH_PT_result"
    bl_options: ClassVar = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return is_splat(context.object)

    def draw(self, context: bpy.types.Context) -> None:
        layout, object = self.layout, context.object
        layout.use_property_split = True
        layout.use_property_decorate = False
        if BLENDER_HAS_SPLATS:
            layout.prop(object.data, "splatsmith_renderer")
        column = layout.column()
        column.active = not drawn_by_blender(object.data)
        column.prop(object, "splatsmith_display", expand=True)


register, unregister = bpy.utils.register_classes_factory([SPLATSMITH_PT_display])
