"""A splat's crops: modifiers that hide what is outside or inside a shape."""

from typing import Any

import bpy

from ..parts import additions
from .crop_nodes import MARK, crop_group

SHAPE_TYPES = {"EMPTY", "MESH"}
HANDY = "splatsmith_handy"  # a custom property of a shape that was added for its crop, and goes with it
SPHERE = bpy.types.Object.bl_rna.properties["empty_display_type"].enum_items["SPHERE"].value


def crops_of(object: bpy.types.Object) -> list[bpy.types.Modifier]:
    return [each for each in object.modifiers if each.type == "NODES" and each.node_group and MARK in each.node_group]


def setting(crop: bpy.types.Modifier, name: str) -> Any:
    """One of the node group's inputs, which has a `value`."""
    return getattr(crop.properties.inputs, crop.node_group.interface.items_tree[name].identifier)


def shape_of(crop: bpy.types.Modifier) -> bpy.types.Object | None:
    return setting(crop, "Shape").value


def live_crops(object: bpy.types.Object) -> list[bpy.types.Modifier]:
    return [crop for crop in crops_of(object) if crop.show_viewport and shape_of(crop)]


def add(object: bpy.types.Object, shape: bpy.types.Object, invert: bool) -> None:
    """It goes before other modifiers, so that applying it changes nothing that they do."""
    crop = object.modifiers.new("Crop", "NODES")
    crop.node_group, crop.show_group_selector = crop_group(), False
    object.modifiers.move(object.modifiers.find(crop.name), len(crops_of(object)) - 1)
    setting(crop, "Shape").value, setting(crop, "Invert").value = shape, invert
    _drive(crop, "Size", "empty_display_size", "value")
    _drive(crop, "Sphere", "empty_display_type", f"value == {SPHERE}")
    if shape.is_editable and shape.type == "MESH":  # or it would hide what it keeps
        shape.display_type, shape.hide_render = "WIRE", True
    elif shape.is_editable and shape.empty_display_type != "SPHERE":
        shape.empty_display_type = "CUBE"


def remove(object: bpy.types.Object, crop: bpy.types.Modifier) -> None:
    """With its shape, if that was added for it and has no other use."""
    shape = shape_of(crop)
    object.modifiers.remove(crop)
    if shape and HANDY in shape:
        users = bpy.data.user_map(subset=[shape])[shape]
        if all(isinstance(user, bpy.types.Scene | bpy.types.Collection) for user in users):
            bpy.data.objects.remove(shape)


def _drop_deleted_shapes(_scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    """A modifier keeps a deleted object alive, and would go on cropping to what nobody can see."""
    if not depsgraph.id_type_updated("COLLECTION"):
        return
    for object in bpy.data.objects:
        for crop in crops_of(object) if object.type == "POINTCLOUD" and object.is_editable else ():
            if (shape := shape_of(crop)) and not (shape.users_collection or shape.library) and object.users_collection:
                setting(crop, "Shape").value = None


def _drive(crop: bpy.types.Modifier, name: str, source: str, expression: str) -> None:
    """From whichever object is the shape. Blender evaluates expressions this simple itself, without Python."""
    setting(crop, name).driver_remove("value")  # Blender's Apply Modifier leaves those of an earlier crop
    driver = setting(crop, name).driver_add("value").driver
    variable = driver.variables.new()
    variable.name, target = "value", variable.targets[0]
    target.id, target.data_path = crop.id_data, f"{setting(crop, 'Shape').path_from_id('value')}.{source}"
    target.use_fallback_value, driver.expression = True, expression


register, unregister = additions(handlers={"depsgraph_update_post": _drop_deleted_shapes})
