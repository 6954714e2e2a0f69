"""Orbit and Fly Through: new cameras with ordinary keyframes."""

import bpy

from ..panels import Sidebar
from .operators import SPLATSMITH_OT_fly_through, SPLATSMITH_OT_orbit


class SPLATSMITH_PT_camera(Sidebar):
    bl_label = "Camera"

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        row = layout.row(align=True)
        row.operator("splatsmith.orbit", icon="ORIENTATION_GIMBAL")
        row.operator("splatsmith.fly_through", icon="CURVE_PATH")
        layout.prop(context.scene, "camera", text="Active")


register, unregister = bpy.utils.register_classes_factory(
    [SPLATSMITH_OT_orbit, SPLATSMITH_OT_fly_through, SPLATSMITH_PT_camera]
)
