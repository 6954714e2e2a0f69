"""Our panel in the Render properties, and which of Blender's own panels our engine shows."""

import bpy

from ..schema import holds_splats
from . import reflections
from .twins import ENGINE

# Blender's panels for any engine list BLENDER_RENDER. These serve ours too.
BORROWED = ("DATA_PT_camera_dof", "DATA_PT_camera_dof_aperture")


class SPLATSMITH_PT_render(bpy.types.Panel):
    bl_label = "Splats"
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "render"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(context.engine == ENGINE or any(map(holds_splats, bpy.data.pointclouds)))

    def draw(self, context: bpy.types.Context) -> None:
        layout, render, chosen = self.layout, context.scene.render, context.scene.splatsmith_render
        layout.use_property_split = True
        layout.use_property_decorate = False
        layout.prop(chosen, "method")
        if chosen.method == "kernels":
            layout.prop(chosen, "device")
        layout.prop(chosen, "samples")
        if context.engine == "CYCLES" and reflections.AVAILABLE:
            layout.prop(chosen, "reflections")
        if context.engine == ENGINE:
            layout.separator()
            layout.prop(render, "film_transparent")
            layout.prop(context.view_layer, "use_pass_z", text="Depth Pass")
            layout.prop(render, "use_motion_blur")
            shutter = layout.column()
            shutter.active = render.use_motion_blur
            shutter.prop(render, "motion_blur_position", text="Position")
            shutter.prop(render, "motion_blur_shutter")


def _shared_panels() -> list[type[bpy.types.Panel]]:
    panels = bpy.types.Panel.__subclasses__()
    return [
        each for each in panels if "BLENDER_RENDER" in getattr(each, "COMPAT_ENGINES", ()) or each.__name__ in BORROWED
    ]


def register() -> None:
    bpy.utils.register_class(SPLATSMITH_PT_render)
    for panel in _shared_panels():
        panel.COMPAT_ENGINES.add(ENGINE)


def unregister() -> None:
    for panel in _shared_panels():
        panel.COMPAT_ENGINES.discard(ENGINE)
    bpy.utils.unregister_class(SPLATSMITH_PT_render)
