"""Orbit and Fly Through."""

import math
from typing import ClassVar

import bpy
import numpy as np

from ...splats import flight
from ...splats.paths import Orbit
from .. import objects
from ..captures import framing, tree
from ..splat_files import current_splat
from . import keyframes, subject

UP = np.array([0.0, 0.0, 1.0])
USUAL_FIELD = math.radians(40)
CAMERA_SIZE = 0.1  # in distances to the subject
KEYS = 60  # in a flight, or one for two photos if that is more


class CameraTool(bpy.types.Operator):
    bl_options: ClassVar = {"REGISTER", "UNDO"}

    length: bpy.props.IntProperty(
        name="Frames", description="The shot's length, which the scene takes on", min=2, options={"SKIP_SAVE"}
    )

    def frames(self, scene: bpy.types.Scene) -> tuple[int, int]:
        """The first and the last, after giving the scene the chosen length."""
        if self.properties.is_property_set("length"):
            scene.frame_end = scene.frame_start + self.length - 1
        self.length = scene.frame_end - scene.frame_start + 1
        return scene.frame_start, scene.frame_start + self.length - 1

    def finish(self, context: bpy.types.Context, camera: bpy.types.Object) -> set[str]:
        context.scene.camera = camera
        framing.follow_camera(context.scene)
        objects.look_through(context, camera)
        return {"FINISHED"}


class SPLATSMITH_OT_orbit(CameraTool):
    """Add a camera that circles the subject over the scene's frames"""

    bl_idname = "splatsmith.orbit"
    bl_label = "Orbit"

    angle: bpy.props.FloatProperty(
        name="Angle",
        description="How far to go round, anticlockwise from above. Less than a turn is centred on the photos' side",
        default=math.tau,
        subtype="ANGLE",
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select a splat or a capture")
        return context.mode == "OBJECT" and bool(current_splat(context) or tree.has_photos(tree.current(context)))

    def execute(self, context: bpy.types.Context) -> set[str]:
        context.view_layer.update()
        splat, owner = current_splat(context), tree.current(context)
        if owner and tree.has_photos(owner) and (splat is None or splat.parent == owner):
            views = subject.views_of(owner, context.scene.render)
            field = subject.field_of_view(views)
            orbit = Orbit.among(views, UP, subject.middle(owner, views))
        else:
            assert splat
            owner, field = splat, USUAL_FIELD
            splats = subject.outline(splat, context.evaluated_depsgraph_get())
            if not len(splats):
                self.report({"ERROR"}, f"{splat.name}: has no splats to circle")
                return {"CANCELLED"}
            orbit = Orbit.around(splats, UP, field)

        pivot = _add(bpy.data.objects.new("Orbit", None), owner, context)
        pivot.location, pivot.empty_display_size = orbit.target, CAMERA_SIZE * orbit.distance
        camera = _new_camera("Orbit Camera", field, orbit.distance)
        camera.parent = pivot
        objects.link(context, camera)
        pose = np.linalg.inv(orbit.camera_from_world()).astype(np.float64)
        pose[:3, 3] -= orbit.target
        keyframes.place(camera, pose)

        first, last = self.frames(context.scene)
        if abs(self.angle) >= math.tau - 1e-4:  # the frame after the last repeats the first, so a video loops
            keyframes.key_turn(pivot, (first, last + 1), (0, self.angle))
        else:
            keyframes.key_turn(pivot, (first, last), (-self.angle / 2, self.angle / 2))
        return self.finish(context, camera)


class SPLATSMITH_OT_fly_through(CameraTool):
    """Add a camera that follows the path of the capture's photos over the scene's frames"""

    bl_idname = "splatsmith.fly_through"
    bl_label = "Fly Through"

    smoothing: bpy.props.FloatProperty(
        name="Smoothing",
        description="0 passes through every photo's place",
        default=0.3,
        min=0,
        max=1,
        subtype="FACTOR",
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Import a capture first")
        return context.mode == "OBJECT" and tree.has_photos(tree.current(context))

    def execute(self, context: bpy.types.Context) -> set[str]:
        context.view_layer.update()
        parent, (first, last) = tree.current(context), self.frames(context.scene)
        assert parent
        views = subject.views_of(parent, context.scene.render)
        poses = flight.fly_through(np.array([view.world_from_camera for view in views]), self.length, self.smoothing)
        size = float(np.linalg.norm(np.ptp(poses[:, :3, 3], axis=0))) or 1
        camera = _add(_new_camera("Fly Through", subject.field_of_view(views), size / 2), parent, context)
        frames = np.linspace(0, last - first, min(self.length, max(KEYS, len(views) // 2))).round().astype(int)
        keyframes.key_poses(camera, (first + frames).tolist(), poses[frames])
        return self.finish(context, camera)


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
