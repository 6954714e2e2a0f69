"""Blender's own projection, as the judge of ours."""

import bpy
import numpy as np


def pixels_in_blender(camera, points):
    """Where a render of the scene from the camera object shows world points (n, 3), from the top left."""
    render = bpy.context.scene.render
    depsgraph = bpy.context.evaluated_depsgraph_get()
    camera = camera.evaluated_get(depsgraph)
    width, height = render.resolution_x, render.resolution_y
    clip_from_camera = camera.calc_matrix_camera(
        depsgraph, x=width, y=height, scale_x=render.pixel_aspect_x, scale_y=render.pixel_aspect_y
    )
    clip_from_world = np.array(clip_from_camera) @ np.linalg.inv(np.array(camera.matrix_world.normalized(), float))
    clip = np.column_stack([points, np.ones(len(points))]) @ clip_from_world.T
    return (clip[:, :2] / clip[:, 3:] * (1, -1) + 1) / 2 * (width, height)
