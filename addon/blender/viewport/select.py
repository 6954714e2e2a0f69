"""Selecting a splat object by clicking on it. Blender sees only points of no size there."""

import math
from dataclasses import replace
from typing import ClassVar

import bpy
from bpy_extras import view3d_utils
from mathutils import Vector

from ..drawing import Layer, Picture
from .canvas import Canvas
from .handler import canvases

CLICKABLE_ALPHA = 0.25

_keymap_items: list[tuple[bpy.types.KeyMap, bpy.types.KeyMapItem]] = []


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


def _depth_of_blenders_choice(context: bpy.types.Context, location: tuple[int, int]) -> float:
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


class SPLATSMITH_OT_select(bpy.types.Operator):
    """Select the splat object under the mouse"""

    bl_idname = "splatsmith.select"
    bl_label = "Select Splats"
    bl_options: ClassVar = {"UNDO", "INTERNAL"}

    toggle: bpy.props.BoolProperty(name="Toggle", options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(context.mode == "OBJECT" and context.region and context.region.as_pointer() in canvases)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        preferences = context.window_manager.keyconfigs.active.preferences
        if event.type != f"{getattr(preferences, 'select_mouse', 'LEFT')}MOUSE":
            return {"PASS_THROUGH"}
        location = event.mouse_region_x, event.mouse_region_y
        object, depth = splat_at(canvases[context.region.as_pointer()], *location)
        if object is None or _depth_of_blenders_choice(context, location) < depth:
            return {"PASS_THROUGH"}

        objects = context.view_layer.objects
        if self.toggle and object.select_get() and object == objects.active:
            object.select_set(False)
            return {"FINISHED"}
        if not self.toggle:
            for other in list(objects.selected):
                other.select_set(False)
        object.select_set(True)
        objects.active = object
        return {"FINISHED"}


def register() -> None:
    bpy.utils.register_class(SPLATSMITH_OT_select)
    if keyconfig := bpy.context.window_manager.keyconfigs.addon:  # none in the background
        keymap = keyconfig.keymaps.new(name="Object Mode")
        for button, value in (("LEFTMOUSE", "CLICK"), ("RIGHTMOUSE", "PRESS")):
            for shift in (False, True):
                item = keymap.keymap_items.new(SPLATSMITH_OT_select.bl_idname, button, value, shift=shift)
                item.properties.toggle = shift
                _keymap_items.append((keymap, item))


def unregister() -> None:
    while _keymap_items:
        keymap, item = _keymap_items.pop()
        keymap.keymap_items.remove(item)
    bpy.utils.unregister_class(SPLATSMITH_OT_select)
