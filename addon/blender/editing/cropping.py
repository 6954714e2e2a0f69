"""Crop and Apply Crop."""

import bpy
import numpy as np

from ...errors import InputError
from ...splats import Doubles
from ...splats.paths import Orbit
from ...splats.progress import stage
from .. import attributes, objects
from ..captures import tree
from . import crops, watch
from .capture_link import capture_from_object, photo_cameras
from .target import editable, leave_edit_mode, own_cloud

ROW = "splatsmith_row"

SAMPLE = 20_000
STRAY_PERCENTILE = 5
MARGIN = 1.25
SUBJECT_REACH = 0.6  # of the way from what the cameras look at to the cameras


def crop(context: bpy.types.Context, object: bpy.types.Object, shape_name: str, sphere: bool, invert: bool) -> str:
    editable(object)
    if (shape := _chosen(context, object, shape_name)) is None:
        shape = _handy_shape(object, sphere)
    if not shape.users_collection:
        objects.link(context, shape)
    leave_edit_mode(context)
    crops.add(object, shape, invert)
    objects.select_only(context, shape)  # ready to be moved
    context.view_layer.objects.active = object
    return f"Cropped to {shape.name}. Nothing is deleted until Apply Crop"


def apply_crop(context: bpy.types.Context, object: bpy.types.Object) -> str:
    _check_applicable(editable(object), context.evaluated_depsgraph_get())
    leave_edit_mode(context)
    with watch.paused():
        count = len(own_cloud(object).points)
        _apply(object)
    objects.select_only(context, object)
    return f"Deleted {count - len(object.data.points):,} of {count:,} splats"


def _chosen(context: bpy.types.Context, object: bpy.types.Object, name: str) -> bpy.types.Object | None:
    if name:
        shape = bpy.data.objects.get(name)
        if shape is None or shape.type not in crops.SHAPE_TYPES:
            raise InputError(f"{name}: is not the name of an empty or a mesh")
        return shape
    taken = [object.parent, *map(crops.shape_of, crops.crops_of(object))]
    selected = (each for each in context.view_layer.objects.selected if each.type in crops.SHAPE_TYPES)
    shapes = [each for each in selected if each not in taken and tree.SOURCE not in each]
    if len(shapes) > 1:
        raise InputError(f"Select one shape to crop to, not {len(shapes)}")
    return next(iter(shapes), None)


def _check_applicable(object: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> None:
    if not (live := crops.live_crops(object)):
        raise InputError(f"{object.name}: has no crop that is on and has a shape")
    for modifier in object.modifiers[: object.modifiers.find(live[-1].name)]:
        if modifier.show_viewport and modifier not in crops.crops_of(object):
            raise InputError(f"{object.name}: apply the modifier {modifier.name} first, or move it below the crops")
    if not object.visible_get():  # Blender may not have evaluated it
        raise InputError(f"{object.name}: is hidden")
    if not len(object.evaluated_get(depsgraph).data.points):
        raise InputError(f"{object.name}: the crop leaves no splats")


def _apply(object: bpy.types.Object) -> None:
    """Deletes what the live crops hide, and them. The object must have its data to itself.

    Blender's Apply Modifier would lose materials and text attributes, so the crops only say which rows are left.
    """
    cloud, live = object.data, crops.live_crops(object)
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
    for modifier in live:
        crops.remove(object, modifier)


def _handy_shape(object: bpy.types.Object, sphere: bool) -> bpy.types.Object:
    """A new empty around the subject, square to the world, which follows the splat."""
    shape = bpy.data.objects.new("Crop Sphere" if sphere else "Crop Box", None)
    shape.empty_display_type, shape.empty_display_size, shape[crops.HANDY] = "SPHERE" if sphere else "CUBE", 1, True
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
