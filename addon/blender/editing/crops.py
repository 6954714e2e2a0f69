"""A splat's crops: modifiers that hide what is outside or inside a shape."""

from typing import Any

import bpy
import numpy as np

from ...errors import InputError
from ...splats import Doubles
from ...splats.paths import Orbit
from ...splats.progress import stage
from .. import attributes
from .capture_link import capture_from_object, photo_cameras
from .crop_nodes import MARK, crop_group

SHAPE_TYPES = {"EMPTY", "MESH"}
HANDY = "splatsmith_handy"  # a custom property of a shape that was added for its crop, and goes with it
ROW = "splatsmith_row"
SPHERE = bpy.types.Object.bl_rna.properties["empty_display_type"].enum_items["SPHERE"].value

SAMPLE = 20_000
STRAY_PERCENTILE = 5
MARGIN = 1.25
SUBJECT_REACH = 0.6  # of the way from what the cameras look at to the cameras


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


def apply(object: bpy.types.Object) -> None:
    """Deletes what the live crops hide, and them. The object must have its data to itself.

    Blender's Apply Modifier would lose materials and text attributes, so the crops only say which rows are left.
    """
    cloud, live = object.data, live_crops(object)
    others = [modifier for modifier in object.modifiers if modifier.show_viewport and modifier not in live]
    numbers = bpy.data.pointclouds.new(ROW)
    numbers.resize(len(cloud.points))
    numbers.attributes.new(ROW, "INT", "POINT")
    attributes.write(numbers, ROW, np.arange(len(cloud.points), dtype=np.int32))
    attributes.write(numbers, "position", attributes.read(cloud, "position"))
    for material in cloud.materials:  # or the object would drop its own slots
        numbers.materials.append(material)
    try:
        object.data = numbers
        for modifier in others:
            modifier.show_viewport = False
        left = object.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        rows = attributes.read(left, ROW).astype(np.intp) if len(left.points) else np.arange(0)
    finally:
        for modifier in others:
            modifier.show_viewport = True
        object.data = cloud
        bpy.data.pointclouds.remove(numbers)
    with stage(0.2, 0.9):
        attributes.keep(cloud, rows)
    for crop in live:
        remove(object, crop)


def drop_deleted_shapes(_scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    """A modifier keeps a deleted object alive, and would go on cropping to what nobody can see."""
    if not depsgraph.id_type_updated("COLLECTION"):
        return
    for object in bpy.data.objects:
        for crop in crops_of(object) if object.type == "POINTCLOUD" and object.is_editable else ():
            if (shape := shape_of(crop)) and not (shape.users_collection or shape.library) and object.users_collection:
                setting(crop, "Shape").value = None


def check_applicable(object: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> None:
    if not (live := live_crops(object)):
        raise InputError(f"{object.name}: has no crop that is on and has a shape")
    for modifier in object.modifiers[: object.modifiers.find(live[-1].name)]:
        if modifier.show_viewport and modifier not in crops_of(object):
            raise InputError(f"{object.name}: apply the modifier {modifier.name} first, or move it below the crops")
    if not object.visible_get():  # Blender may not have evaluated it
        raise InputError(f"{object.name}: is hidden")
    if not len(object.evaluated_get(depsgraph).data.points):
        raise InputError(f"{object.name}: the crop leaves no splats")


def handy_shape(object: bpy.types.Object, sphere: bool) -> bpy.types.Object:
    """A new empty around the subject, square to the world, which follows the splat."""
    shape = bpy.data.objects.new("Crop Sphere" if sphere else "Crop Box", None)
    shape.empty_display_type, shape.empty_display_size, shape[HANDY] = "SPHERE" if sphere else "CUBE", 1, True
    matrix = np.array(object.matrix_world, np.float64)
    points = _subject(object) @ matrix[:3, :3].T + matrix[:3, 3]
    low, high = np.percentile(points, [STRAY_PERCENTILE, 100 - STRAY_PERCENTILE], axis=0)
    shape.location = centre = (low + high) / 2
    radius = np.percentile(np.linalg.norm(points - centre, axis=1), 100 - STRAY_PERCENTILE) or 1
    shape.scale = MARGIN * (np.full(3, radius) if sphere else np.maximum((high - low) / 2, radius / 10))
    shape.parent, shape.matrix_parent_inverse = object, object.matrix_world.inverted_safe()
    return shape


def _subject(object: bpy.types.Object) -> Doubles:
    """Some stored positions: of what the capture's cameras stand around, if that is known."""
    points = attributes.read(object.data, "position")
    points = points[:: 1 + len(points) // SAMPLE].astype(np.float64)
    if not len(points := points[np.isfinite(points).all(axis=1)]):
        raise InputError(f"{object.name}: has no splats to crop")
    matrix = capture_from_object(object)
    if matrix is None or not (cameras := photo_cameras(object)):
        return points
    in_capture = points @ matrix[:3, :3].T + matrix[:3, 3]
    orbit = Orbit.among(cameras, np.eye(3)[2], np.median(in_capture, axis=0))
    near = np.linalg.norm(in_capture - orbit.target, axis=1) < SUBJECT_REACH * orbit.distance
    return points[near] if near.mean() > STRAY_PERCENTILE / 100 else points


def _drive(crop: bpy.types.Modifier, name: str, source: str, expression: str) -> None:
    """From whichever object is the shape. Blender evaluates expressions this simple itself, without Python."""
    setting(crop, name).driver_remove("value")  # Blender's Apply Modifier leaves those of an earlier crop
    driver = setting(crop, name).driver_add("value").driver
    variable = driver.variables.new()
    variable.name, target = "value", variable.targets[0]
    target.id, target.data_path = crop.id_data, f"{setting(crop, 'Shape').path_from_id('value')}.{source}"
    target.use_fallback_value, driver.expression = True, expression
