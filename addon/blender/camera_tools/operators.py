"""Orbit and Fly Through."""

import math
from typing import ClassVar

import bpy

from ...errors import InputError
from .. import objects
from ..captures import framing, tree


class CameraTool(bpy.types.Operator):
    bl_options: ClassVar = {"REGISTER", "UNDO"}

    length: bpy.props.IntProperty(
        name="Frames", description="The shot's length, which the scene takes on", min=2, options={"SKIP_SAVE"}
    )

    def add_camera(self, context: bpy.types.Context, frames: range) -> bpy.types.Object:
        raise NotImplementedError

    def execute(self, context: bpy.types.Context) -> set[str]:
        scene = context.scene
        if not (is_given := self.properties.is_property_set("length")):
            self.length = scene.frame_end - scene.frame_start + 1
        frames = range(scene.frame_start, scene.frame_start + self.length)
        try:
            scene.camera = self.add_camera(context, frames)
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        if is_given:
            scene.frame_end = frames[-1]
        framing.follow_camera(scene)
        objects.look_through(context, scene.camera)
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
        return context.mode == "OBJECT" and bool(tree.current_splat(context) or tree.has_photos(tree.current(context)))

    def add_camera(self, context: bpy.types.Context, frames: range) -> bpy.types.Object:
        from .shots import add_orbit

        return add_orbit(context, self.angle, frames)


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

    def add_camera(self, context: bpy.types.Context, frames: range) -> bpy.types.Object:
        from .shots import add_flight

        return add_flight(context, self.smoothing, frames)
