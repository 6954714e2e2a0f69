"""Making a capture's objects, and adding splats to them."""

import contextlib
import os
import re
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

from ...formats.survey import Shot, Survey
from ...splats.progress import counted
from .. import cameras, objects, pointcloud, schema
from . import photos, tree

INNER_FOLDERS = r"colmap|dense|sparse|images(_\d+)?|\d+"
CAMERA_SIZE, POINT_SIZE = 0.04, 0.003  # in extents of the capture


def build(scene: bpy.types.Scene, survey: Survey, world_from_capture: Matrix, chosen: Path) -> bpy.types.Object:
    name = chosen.stem if survey.from_video else _name(chosen)
    parent = _parent(name, survey.source, survey.origin.tolist())
    parent.matrix_basis = world_from_capture
    parent.empty_display_size = 0.2 * survey.extent
    parent[tree.PHOTOS] = [shot.name for shot in survey.shots]
    parent[tree.APART] = [each.name for each in scene.objects if each.type == "CAMERA" and each.data.background_images]
    parent[tree.FACTS], parent[tree.WARNINGS] = survey.facts, survey.warnings

    collection, rig = bpy.data.collections.new(name), bpy.data.collections.new(f"{name} Cameras")
    collection.children.link(rig)
    collection.objects.link(parent)
    for shot in counted(survey.shots):
        _adopt(parent, rig, _camera(shot, survey))
    if len(survey.seed_positions):
        _adopt(parent, collection, _seed_points(survey, f"{name} Points"))
    scene.collection.children.link(collection)  # last, or each camera would make the view layers rebuild
    return parent


def build_for_scene(scene: bpy.types.Scene, run_key: str) -> bpy.types.Object:
    """A parent for the splats of the scene's own cameras, which stay as they are."""
    parent = _parent(scene.name, "", [0.0, 0.0, 0.0])
    parent[tree.RUN_KEY] = run_key
    scene.collection.objects.link(parent)
    return parent


def make_way(parent: bpy.types.Object) -> None:
    """Takes the seed points and the photos out of a splat's way."""
    tree.show_photos(tree.cameras_of(parent), False)
    for child in parent.children:
        if tree.SEEDS in child:
            objects.put_away(child)


def replace_splats(parent: bpy.types.Object, object: bpy.types.Object) -> None:
    """Adds a trained splat, and puts away earlier ones, which fill the same space."""
    for child in parent.children:
        if tree.RESULT in child:
            objects.put_away(child)
    add_splat(parent, object)


def add_splat(parent: bpy.types.Object, object: bpy.types.Object) -> None:
    make_way(parent)
    object.location = np.subtract(object.data[schema.ORIGIN], parent[schema.ORIGIN])
    _adopt(parent, parent.users_collection[0], object)


def _parent(name: str, source: str, origin: list[float]) -> bpy.types.Object:
    parent = bpy.data.objects.new(name, None)
    parent[tree.SOURCE] = source
    parent[schema.VERSION] = tree.FORMAT_VERSION
    parent[schema.ORIGIN] = origin
    return parent


def _adopt(parent: bpy.types.Object, collection: bpy.types.Collection, object: bpy.types.Object) -> None:
    object.parent = parent
    collection.objects.link(object)


def _name(source: Path) -> str:
    """The project folder's name."""
    folders = [folder.name for folder in (source, *source.parents) if folder.is_dir()]
    return next((name for name in folders if name and not re.fullmatch(INNER_FOLDERS, name)), "Capture")


def _camera(shot: Shot, survey: Survey) -> bpy.types.Object:
    camera = shot.camera
    object = cameras.to_blender(camera, Path(shot.name).stem)
    object[tree.PHOTO] = shot.name
    object[tree.FRAME] = [float(camera.width), float(camera.height), camera.focal[0] / camera.focal[1]]
    data = object.data
    data.display_size, data.clip_start = CAMERA_SIZE * survey.extent, 0.01
    if shot.photo:
        photos.add_background(data, camera, shot.photo)
    object[tree.IMPORTED] = {
        "matrix": np.ravel(object.matrix_basis).tolist(),
        "optics": cameras.optics(data),
        "file": Path(shot.photo.path).name if shot.photo else "",
    }
    if shot.photo:
        with contextlib.suppress(ValueError):  # they are on two of Windows' drives
            way = os.path.relpath(survey.source, Path(shot.photo.path).parent)
            object[tree.IMPORTED]["to_source"] = Path(way).as_posix()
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
    graph = material.node_tree
    colour = graph.nodes.new("ShaderNodeAttribute")
    colour.attribute_name = "Color"
    graph.links.new(colour.outputs["Color"], graph.get_output_node("ALL").inputs["Surface"])
    cloud.materials.append(material)

    object = bpy.data.objects.new(name, cloud)
    object[tree.SEEDS] = True
    object.hide_render = True
    return object
