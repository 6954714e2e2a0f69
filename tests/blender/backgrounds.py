"""Where Blender draws a camera's background photo."""

import bpy
import gpu
import numpy as np

from splatsmith.addon.blender import objects
from splatsmith.tests.blender.offscreen import in_viewport


def background_as_blender_draws_it(width, height):
    gpu.init()
    with in_viewport():
        context, render = bpy.context, bpy.context.scene.render
        objects.look_through(context, context.scene.camera)
        camera, screen = context.scene.camera, gpu.types.GPUOffScreen(width, height)
        for object in context.scene.objects:
            object.hide_set(object != camera)
        overlay = context.space_data.overlay
        overlay.show_floor = overlay.show_axis_x = overlay.show_axis_y = False
        projection = camera.calc_matrix_camera(
            context.evaluated_depsgraph_get(),
            x=width,
            y=height,
            scale_x=render.pixel_aspect_x,
            scale_y=render.pixel_aspect_y,
        )
        view = camera.matrix_world.inverted()
        screen.draw_view3d(
            context.scene,
            context.view_layer,
            context.space_data,
            context.region,
            view,
            projection,
            do_color_management=True,
        )
    return np.array(screen.texture_color.read()).reshape(height, width, 4)[::-1, :, :3]


def spots(picture):
    """The centres of the red, green and blue spots."""
    weights = (picture - np.median(picture, axis=2, keepdims=True) - 30).clip(0)
    return np.einsum("ayx,yxc->ca", np.indices(picture.shape[:2]), weights) / weights.sum((0, 1))[:, None]
