"""Pictures from the renderer and from the viewport's draw handler, with no window."""

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from splatsmith.addon.blender.cameras import FLIP
from splatsmith.addon.blender.drawing import Layer, Picture, UploadedSplats, View
from splatsmith.addon.blender.viewport import handler
from splatsmith.addon.splats import Camera

WIDTH, HEIGHT = 96, 64
FROM_ABOVE = np.array([[1.0, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 4], [0, 0, 0, 1]])  # at (0, 0, 4)
VIEW = View(Camera(WIDTH, HEIGHT, (100, 110), (45, 34), FROM_ABOVE), near=0.2, far=100)
MIDDLE = 34, 45  # the pixel that the z axis passes through


def psnr(a, b):
    return -10 * np.log10(np.mean((np.clip(a, 0, 1) - np.clip(b, 0, 1)) ** 2) + 1e-20)


def layer(splats, *matrices, **fields):
    return Layer(UploadedSplats(splats), np.array(matrices or [np.eye(4)]), **fields)


def render(renderer, *layers, view=VIEW, occluders=None):
    picture = Picture(*view.size, precise=True)
    renderer.draw(picture, layers, view, occluders)
    return picture.read()


def draw_triangles(corners, view):
    """Black, as a mesh would leave its depth."""
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        _load_matrices(view)
        shader.uniform_float("color", (0, 0, 0, 1))
        batch_for_shader(shader, "TRIS", {"pos": np.array(corners, np.float32).reshape(-1, 3)}).draw(shader)


def in_viewport():
    area = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D")
    return bpy.context.temp_override(area=area, region=area.regions[-1])


def viewport_picture(view=VIEW, background=0.0, lines=()):
    """As on screen. Blender calls no handlers off screen, so this sets the stage as it does in a window."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    colours = gpu.types.GPUTexture(view.size, format="RGBA32F")
    depths = gpu.types.GPUTexture(view.size, format="DEPTH_COMPONENT32F")
    framebuffer = gpu.types.GPUFrameBuffer(depth_slot=depths, color_slots=colours)
    with in_viewport(), framebuffer.bind(), gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        gpu.state.depth_test_set("LESS_EQUAL")
        gpu.state.depth_mask_set(True)
        framebuffer.clear(color=(background, background, background, 1), depth=1)
        for object in depsgraph.objects:
            if object.type == "MESH" and object.data.polygons:
                mesh, matrix = object.data, object.matrix_world
                draw_triangles([matrix @ mesh.vertices[i].co for t in mesh.loop_triangles for i in t.vertices], view)
        _load_matrices(view)
        if lines:
            shader = gpu.shader.from_builtin("UNIFORM_COLOR")
            shader.uniform_float("color", (0, 0, 0, 1))
            batch_for_shader(shader, "LINES", {"pos": lines}).draw(shader)
        handler.draw(bpy.context)
    linear = np.array(colours.read()).reshape(view.size[1], view.size[0], 4)[::-1, :, :3]
    return linear ** (1 / 2.2)


def _load_matrices(view):
    gpu.matrix.load_matrix(Matrix((FLIP @ view.camera.camera_from_world).tolist()))
    gpu.matrix.load_projection_matrix(Matrix((view.clip_from_camera @ FLIP).tolist()))
