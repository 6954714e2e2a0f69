"""Selecting a splat object by clicking on it. Blender sees only points of no size there."""

from typing import ClassVar

import bpy

from .kept import canvases

_keymap_items: list[tuple[bpy.types.KeyMap, bpy.types.KeyMapItem]] = []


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
        from .picking import depth_of_blenders_choice, splat_at

        preferences = context.window_manager.keyconfigs.active.preferences
        if event.type != f"{getattr(preferences, 'select_mouse', 'LEFT')}MOUSE":
            return {"PASS_THROUGH"}
        location = event.mouse_region_x, event.mouse_region_y
        object, depth = splat_at(canvases[context.region.as_pointer()], *location)
        if object is None or depth_of_blenders_choice(context, location) < depth:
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
