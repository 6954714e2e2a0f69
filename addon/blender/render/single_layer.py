"""Render Single Layer, under which Blender does not render the other scenes that a compositor reads. So we do."""

import bpy

from . import twins


def layer_of(scene: bpy.types.Scene) -> bpy.types.ViewLayer:
    """The one that Blender renders."""
    shown = (window.view_layer for window in bpy.context.window_manager.windows if window.scene == scene)
    return next(shown, scene.view_layers[0])


def job_is_animation() -> bool:
    """Whether the render that runs beside the interface is one."""
    operators = (each for window in bpy.context.window_manager.windows for each in window.modal_operators)
    return any(each.bl_idname == "RENDER_OT_render" and each.properties.animation for each in operators)


def render_twin(scene: bpy.types.Scene) -> None:
    """From the main thread, before the scene's own frame. Blender keeps the result for the compositor.

    Blender afterwards believes that no render is running, so this must not happen in the midst of a threaded one.
    """
    if twin := twins.of(scene):
        twin.frame_current, twin.frame_subframe = scene.frame_current, scene.frame_subframe
        bpy.ops.render.render(scene=twin.name)
