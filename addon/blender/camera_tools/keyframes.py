"""Poses as keyframes, of the kind that a user would set."""

import bpy
from bpy_extras import anim_utils
from mathutils import Euler, Matrix

from ...splats import Doubles
from ..cameras import FLIP


def curves_of(object: bpy.types.Object) -> list[bpy.types.FCurve]:
    animation = object.animation_data
    return list(anim_utils.action_get_channelbag_for_slot(animation.action, animation.action_slot).fcurves)


def place(camera: bpy.types.Object, parent_from_camera: Doubles) -> None:
    """Takes COLMAP's convention. The angles stay close to the last ones, so that keys never spin the long way round."""
    location, rotation, scale = Matrix((parent_from_camera @ FLIP).tolist()).decompose()
    camera.location, camera.scale = location, scale
    camera.rotation_euler = rotation.to_euler("XYZ", Euler(camera.rotation_euler))


def key_poses(camera: bpy.types.Object, frames: list[int], poses: Doubles) -> None:
    for frame, pose in zip(frames, poses, strict=True):
        place(camera, pose)
        for path in "location", "rotation_euler":
            camera.keyframe_insert(path, frame=frame, group="Object Transforms")
    _shape(camera, "BEZIER")


def key_turn(pivot: bpy.types.Object, frames: tuple[int, int], angles: tuple[float, float]) -> None:
    for frame, angle in zip(frames, angles, strict=True):
        pivot.rotation_euler.z = angle
        pivot.keyframe_insert("rotation_euler", index=2, frame=frame, group="Object Transforms")
    _shape(pivot, "LINEAR")


def _shape(object: bpy.types.Object, interpolation: str) -> None:
    """Whatever the preferences say. Clamped handles would make the camera hesitate at every turning point."""
    for curve in curves_of(object):
        for key in curve.keyframe_points:
            key.interpolation, key.handle_left_type, key.handle_right_type = interpolation, "AUTO", "AUTO"
        curve.update()
