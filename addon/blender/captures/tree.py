"""A capture in the scene: one parent, whose children are the cameras, the seed points and the trained splats.

The children are in the capture's own coordinates, less the parent's ORIGIN.
"""

import os

import bpy

from ...errors import InputError
from .. import objects, schema

FORMAT_VERSION = 1

# Custom properties of the parent, beside schema.VERSION and schema.ORIGIN.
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
    if parent and parent.get(schema.VERSION, FORMAT_VERSION) > FORMAT_VERSION:
        raise InputError(f"{parent.name}: was saved by a newer Splatsmith")
    if not (parent and parent[SOURCE]):
        return ""
    path = str(objects.absolute(parent[SOURCE]))
    return path if os.path.lexists(path) else _moved_source(parent) or path


def _moved_source(parent: bpy.types.Object) -> str | None:
    """Blender keeps track of the photos, by relative paths or Find Missing Files, and they lead to the rest."""
    for camera in parent.children:
        way = camera[IMPORTED].get("to_source") if PHOTO in camera else None
        if way and (image := next((each.image for each in camera.data.background_images), None)):
            photo = objects.file_of(image)
            path = os.path.normpath(photo.parent / way)
            return path if os.path.lexists(path) and photo.name == camera[IMPORTED]["file"] else None
    return None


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
    return camera.parent if camera and PHOTO in camera and shows_photo(camera) else None


def current_splat(context: bpy.types.Context) -> bpy.types.Object | None:
    """The active splat, or else the one that the current capture shows."""
    if schema.is_splat(active := context.view_layer.objects.active):
        return active
    parent = current(context)
    shown = [child for child in parent.children if schema.is_splat(child) and child.visible_get()] if parent else []
    return shown[-1] if shown else None


def show_photos(cameras: list[bpy.types.Object], shown: bool) -> None:
    """A photo goes in front, or the world would cover it in a rendered viewport."""
    for camera in cameras:
        if camera.data.show_background_images != shown:
            camera.data.show_background_images = shown
            for background in camera.data.background_images[:1]:
                background.display_depth = "FRONT"


def shows_photo(camera: bpy.types.Object) -> bool:
    return bool(camera.type == "CAMERA" and camera.data.show_background_images and camera.data.background_images)
