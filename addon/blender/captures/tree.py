"""A capture in the scene: one parent, whose children are the cameras, the seed points and the trained splats.

The children are in the capture's own coordinates, less the parent's ORIGIN.
"""

import re
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

from ...errors import InputError
from ...formats.survey import Shot, Survey
from ...splats.progress import counted
from .. import cameras, objects, pointcloud
from . import photos

FORMAT_VERSION = 1

# Custom properties of the parent, beside pointcloud.VERSION and pointcloud.ORIGIN.
SOURCE = "splatsmith_capture"  # empty if the capture consists of the scene's own cameras
RUN_KEY = "splatsmith_run_key"  # what the runs of such a capture are remembered under
PHOTOS = "splatsmith_photos"  # those that were imported
APART = "splatsmith_apart"  # the names of the cameras that had a background before the import
FACTS = "splatsmith_facts"
WARNINGS = "splatsmith_warnings"
# Of a camera: its photo's relative path, the arguments of cameras.set_frame, and what it was before any edit.
PHOTO = "splatsmith_photo"
FRAME = "splatsmith_frame"
IMPORTED = "splatsmith_imported"
# Of the seed points.
SEEDS = "splatsmith_seeds"
# Of a trained splat: a part of the job's result.
RESULT = "splatsmith_result"

INNER_FOLDERS = r"colmap|dense|sparse|images(_\d+)?|\d+"
CAMERA_SIZE, POINT_SIZE = 0.04, 0.003  # in extents of the capture


def current(context: bpy.types.Context) -> bpy.types.Object | None:
    """The parent of the capture that the active object belongs to, or else of the scene's last one."""
    if parent := owner(context.view_layer.objects.active):
        return parent
    return next((object for object in reversed(context.scene.objects[:]) if SOURCE in object), None)


def owner(object: bpy.types.Object | None) -> bpy.types.Object | None:
    """The parent of the capture that the object is, or is under."""
    while object and SOURCE not in object:
        object = object.parent
    return object


def scene_capture(scene: bpy.types.Scene) -> bpy.types.Object | None:
    """The parent of what was trained on the scene's own cameras."""
    return next((object for object in scene.objects if object.get(SOURCE) == ""), None)


def source(parent: bpy.types.Object | None) -> str:
    """The absolute path of what was imported; empty if nothing was."""
    if parent and parent.get(pointcloud.VERSION, FORMAT_VERSION) > FORMAT_VERSION:
        raise InputError(f"{parent.name}: was saved by a newer Splatsmith")
    return str(objects.absolute(parent[SOURCE])) if parent and parent[SOURCE] else ""


def has_photos(parent: bpy.types.Object | None) -> bool:
    return parent is not None and any(PHOTO in child for child in parent.children)


def cameras_of(parent: bpy.types.Object) -> list[bpy.types.Object]:
    return sorted((child for child in parent.children if PHOTO in child), key=lambda camera: camera[PHOTO])


def behind_photo(context: bpy.types.Context) -> bpy.types.Object | None:
    """The parent of the capture whose photo the context's viewport is showing."""
    space = context.space_data
    if context.region_data.view_perspective != "CAMERA" or not space.overlay.show_overlays:
        return None
    camera = space.camera if space.use_local_camera else context.scene.camera
    return camera.parent if camera and PHOTO in camera and photos.is_shown(camera) else None


def build(scene: bpy.types.Scene, survey: Survey, world_from_capture: Matrix, chosen: Path) -> bpy.types.Object:
    name = chosen.stem if survey.from_video else _name(chosen)
    parent = _parent(name, survey.source, survey.origin.tolist())
    parent.matrix_basis = world_from_capture
    parent.empty_display_size = 0.2 * survey.extent
    parent[PHOTOS] = [shot.name for shot in survey.shots]
    parent[APART] = [each.name for each in scene.objects if each.type == "CAMERA" and each.data.background_images]
    parent[FACTS], parent[WARNINGS] = survey.facts, survey.warnings

    collection, rig = bpy.data.collections.new(name), bpy.data.collections.new(f"{name} Cameras")
    collection.children.link(rig)
    collection.objects.link(parent)
    for shot in counted(survey.shots):
        _adopt(parent, rig, _camera(shot, survey.extent))
    if len(survey.seed_positions):
        _adopt(parent, collection, _seed_points(survey, f"{name} Points"))
    scene.collection.children.link(collection)  # last, or each camera would make the view layers rebuild
    return parent


def build_for_scene(scene: bpy.types.Scene, run_key: str) -> bpy.types.Object:
    """A parent for the splats of the scene's own cameras, which stay as they are."""
    parent = _parent(scene.name, "", [0.0, 0.0, 0.0])
    parent[RUN_KEY] = run_key
    scene.collection.objects.link(parent)
    return parent


def make_way(parent: bpy.types.Object) -> None:
    """Takes the seed points and the photos out of a splat's way."""
    photos.show(cameras_of(parent), False)
    for child in parent.children:
        if SEEDS in child:
            objects.put_away(child)


def replace_splats(parent: bpy.types.Object, object: bpy.types.Object) -> None:
    """Adds a trained splat, and puts away earlier ones, which fill the same space."""
    for child in parent.children:
        if RESULT in child:
            objects.put_away(child)
    add_splat(parent, object)


def add_splat(parent: bpy.types.Object, object: bpy.types.Object) -> None:
    make_way(parent)
    object.location = np.subtract(object.data[pointcloud.ORIGIN], parent[pointcloud.ORIGIN])
    _adopt(parent, parent.users_collection[0], object)


def _parent(name: str, source: str, origin: list[float]) -> bpy.types.Object:
    parent = bpy.data.objects.new(name, None)
    parent[SOURCE] = source
    parent[pointcloud.VERSION] = FORMAT_VERSION
    parent[pointcloud.ORIGIN] = origin
    return parent


def _adopt(parent: bpy.types.Object, collection: bpy.types.Collection, object: bpy.types.Object) -> None:
    object.parent = parent
    collection.objects.link(object)


def _name(source: Path) -> str:
    """The project folder's name."""
    folders = [folder.name for folder in (source, *source.parents) if folder.is_dir()]
    return next((name for name in folders if name and not re.fullmatch(INNER_FOLDERS, name)), "Capture")


def _camera(shot: Shot, extent: float) -> bpy.types.Object:
    camera = shot.camera
    object = cameras.to_blender(camera, Path(shot.name).stem)
    object[PHOTO] = shot.name
    object[FRAME] = [float(camera.width), float(camera.height), camera.focal[0] / camera.focal[1]]
    data = object.data
    data.display_size, data.clip_start = CAMERA_SIZE * extent, 0.01
    if shot.photo:
        photos.add_background(data, camera, shot.photo)
    object[IMPORTED] = {
        "matrix": np.ravel(object.matrix_basis).tolist(),
        "optics": cameras.optics(data),
        "file": Path(shot.photo.path).name if shot.photo else "",
    }
    return object


def _seed_points(survey: Survey, name: str) -> bpy.types.Object:
    count = len(survey.seed_positions)
    cloud = bpy.data.pointclouds.new(name)
    cloud.resize(count)
    pointcloud.write_attribute(cloud, "position", "FLOAT_VECTOR", survey.seed_positions)
    pointcloud.write_attribute(cloud, "radius", "FLOAT", np.full(count, POINT_SIZE * survey.extent))
    colours = np.column_stack([survey.seed_colours / 255, np.ones(count)]).astype(np.float32)
    cloud.attributes.new("Color", "FLOAT_COLOR", "POINT").data.foreach_set("color_srgb", colours.ravel())

    material = bpy.data.materials.new(name)
    tree = material.node_tree
    colour = tree.nodes.new("ShaderNodeAttribute")
    colour.attribute_name = "Color"
    tree.links.new(colour.outputs["Color"], tree.get_output_node("ALL").inputs["Surface"])
    cloud.materials.append(material)

    object = bpy.data.objects.new(name, cloud)
    object[SEEDS] = True
    object.hide_render = True
    return object
