"""What is under the mouse, and how far off."""

import math
from dataclasses import replace

import bpy
from bpy_extras import view3d_utils
from mathutils import Vector

from ..drawing import Layer, Picture
from .canvas import Canvas

CLICKABLE_ALPHA = 0.25


def splat_at(canvas: Canvas, x: int, y: int) -> tuple[bpy.types.Object | None, float]:
    """The nearest selectable object with splats at a pixel, counted from the bottom left, and their depth."""
    nearest: tuple[bpy.types.Object | None, float] = None, math.inf
    if canvas.view is None:
        return nearest
    view, picture = replace(canvas.view, border=(x, canvas.view.camera.height - 1 - y, 1, 1)), Picture(1, 1)
    for placed, style in canvas.shown:
        if placed.owner.hide_select:
            continue
        canvas.renderer.draw(picture, [Layer(placed.splats, placed.world_from_object, style)], view)
        pixel = picture.read()
        if pixel.alpha.item() > CLICKABLE_ALPHA and pixel.depth.item() < nearest[1]:
            nearest = placed.owner, pixel.depth.item()
    return nearest


def depth_of_blenders_choice(context: bpy.types.Context, location: tuple[int, int]) -> float:
    """How far off the object is that Blender itself would select. Only trying it tells, for a light or a wire."""
    objects = context.view_layer.objects
    selected, active = list(objects.selected), objects.active
    for object in selected:
        object.select_set(False)
    bpy.ops.view3d.select(location=location)
    chosen = next(iter(objects.selected), None)
    if chosen:
        chosen.select_set(False)
    for object in selected:
        object.select_set(True)
    objects.active = active
    if chosen is None:
        return math.inf

    region, region_data = context.region, context.region_data
    start = view3d_utils.region_2d_to_origin_3d(region, region_data, location)
    direction = view3d_utils.region_2d_to_vector_3d(region, region_data, location)
    hit, position, *_ = context.scene.ray_cast(context.evaluated_depsgraph_get(), start, direction)
    if not hit or chosen.type in {"CAMERA", "LIGHT", "ARMATURE"}:
        position = chosen.matrix_world.translation
    return -float((region_data.view_matrix @ Vector(position)).z)
