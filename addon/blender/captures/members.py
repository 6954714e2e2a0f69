"""Which of the scene's cameras Train Splat and Export Capture take."""

from dataclasses import dataclass

import bpy

from . import tree
from .footage import Footage, footage_of


@dataclass(frozen=True)
class Members:
    parent: bpy.types.Object | None  # None until the scene's own cameras are first trained
    imported: dict[str, list[bpy.types.Object]]  # by photo; a duplicate follows its original
    added: dict[bpy.types.Object, Footage]


def current(context: bpy.types.Context) -> Members | None:
    """Those of the current capture. The scene's own count instead if there is none, or if one of them is active."""
    scene, parent, active = context.scene, tree.current(context), context.view_layer.objects.active
    members = of(scene, parent)
    is_outsider = active and active.type == "CAMERA" and active not in members.added and not tree.owner(active)
    if parent and is_outsider and active in (own := of(scene, tree.scene_capture(scene))).added:
        return members if any(active in cameras for cameras in members.imported.values()) else own
    return members if parent or members.added else None


def of(scene: bpy.types.Scene, parent: bpy.types.Object | None) -> Members:
    names, members = set(parent.get(tree.PHOTOS, ())) if parent else set(), Members(parent, {}, {})
    for camera in sorted((each for each in scene.objects if each.type == "CAMERA"), key=lambda each: each.name):
        owner = tree.owner(camera)
        if owner and owner != parent:
            continue
        footage = footage_of(camera, scene)
        if camera.get(tree.PHOTO) in names and _shows_its_photo(camera, footage):
            if owner or camera.name not in _apart(parent):
                members.imported.setdefault(camera[tree.PHOTO], []).append(camera)
        elif footage and not camera.hide_render and (owner or _joins(camera, footage, parent, scene)):
            members.added[camera] = footage
    return members


def _shows_its_photo(camera: bpy.types.Object, footage: Footage | None) -> bool:
    """By the file's name alone, since the photos may have moved."""
    return footage is None or bpy.path.basename(footage.source.filepath) == camera[tree.IMPORTED]["file"]


def _joins(camera: bpy.types.Object, footage: Footage, parent: bpy.types.Object | None, scene: bpy.types.Scene) -> bool:
    """A shot that the splat is to be composited into also has a background, and must not be trained on."""
    if parent is None or not parent[tree.SOURCE]:
        return True
    return not footage.moves and camera.name not in _apart(parent) and tree.scene_capture(scene) is None


def _apart(parent: bpy.types.Object | None) -> list[str]:
    return list(parent.get(tree.APART, ())) if parent else []
