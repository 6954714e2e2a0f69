"""The cameras that Orbit and Fly Through add."""

import math

import bpy
import numpy as np

from ...errors import InputError
from ...splats import flight
from ...splats.paths import Orbit
from .. import objects
from ..captures import tree
from . import keyframes, subject

UP = np.array([0.0, 0.0, 1.0])
USUAL_FIELD = math.radians(40)
CAMERA_SIZE = 0.1  # in distances to the subject
KEYS = 60  # in a flight, or one for two photos if that is more


def add_orbit(context: bpy.types.Context, angle: float, frames: range) -> bpy.types.Object:
    context.view_layer.update()
    splat, owner = tree.current_splat(context), tree.current(context)
    if owner and tree.has_photos(owner) and (splat is None or splat.parent == owner):
        views = subject.views_of(owner, context.scene.render)
        field = subject.field_of_view(views)
        orbit = Orbit.among(views, UP, subject.middle(owner, views))
    else:
        assert splat
        owner, field = splat, USUAL_FIELD
        splats = subject.outline(splat, context.evaluated_depsgraph_get())
        if not len(splats):
            raise InputError(f"{splat.name}: has no splats to circle")
        orbit = Orbit.around(splats, UP, field)

    pivot = _add(bpy.data.objects.new("Orbit", None), owner, context)
    pivot.location, pivot.empty_display_size = orbit.target, CAMERA_SIZE * orbit.distance
    camera = _new_camera("Orbit Camera", field, orbit.distance)
    camera.parent = pivot
    objects.link(context, camera)
    pose = np.linalg.inv(orbit.camera_from_world()).astype(np.float64)
    pose[:3, 3] -= orbit.target
    keyframes.place(camera, pose)

    first, last = frames[0], frames[-1]
    if abs(angle) >= math.tau - 1e-4:  # the frame after the last repeats the first, so a video loops
        keyframes.key_turn(pivot, (first, last + 1), (0, angle))
    else:
        keyframes.key_turn(pivot, (first, last), (-angle / 2, angle / 2))
    return camera


def add_flight(context: bpy.types.Context, smoothing: float, frames: range) -> bpy.types.Object:
    context.view_layer.update()
    parent = tree.current(context)
    assert parent
    views = subject.views_of(parent, context.scene.render)
    poses = flight.fly_through(np.array([view.world_from_camera for view in views]), len(frames), smoothing)
    size = float(np.linalg.norm(np.ptp(poses[:, :3, 3], axis=0))) or 1
    camera = _add(_new_camera("Fly Through", subject.field_of_view(views), size / 2), parent, context)
    keyed = np.linspace(0, len(frames) - 1, min(len(frames), max(KEYS, len(views) // 2))).round().astype(int)
    keyframes.key_poses(camera, (frames[0] + keyed).tolist(), poses[keyed])
    return camera


def _new_camera(name: str, field_of_view: float, distance: float) -> bpy.types.Object:
    data = bpy.data.cameras.new(name)
    data.sensor_fit, data.angle_y = "VERTICAL", field_of_view  # a wider render then shows more, and crops nothing
    data.display_size, data.clip_start, data.clip_end = CAMERA_SIZE * distance, distance / 100, distance * 1000
    return bpy.data.objects.new(name, data)


def _add(object: bpy.types.Object, parent: bpy.types.Object, context: bpy.types.Context) -> bpy.types.Object:
    """Parents as Ctrl+P does: the object's values are in the world's upright frame, and it follows from now on."""
    object.parent, object.matrix_parent_inverse = parent, parent.matrix_world.inverted_safe()
    objects.link(context, object)
    return object
