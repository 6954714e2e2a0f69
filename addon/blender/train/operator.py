"""Train Splat."""

from dataclasses import replace

import bpy

from ...errors import InputError
from ...settings import TrainSettings
from .. import objects, properties
from ..background import state
from ..background.operators import JobOperator
from ..captures import members
from ..captures.operators import start_import
from .start import Request, start_training


@properties.declares(TrainSettings, options={"SKIP_SAVE", "HIDDEN"})
class SPLATSMITH_OT_train(JobOperator):
    bl_idname = "splatsmith.train"
    bl_label = "Train Splat"
    kind = "train"

    filepath: properties.picked_path("FILE_PATH", "A folder of photos, a video or a model, to import first")
    resume: bpy.props.BoolProperty(
        name="Resume",
        description="Carry on the capture's latest unfinished run, with that run's settings and cameras",
        options={"HIDDEN", "SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        if properties.resume:
            return "Carry on the capture's latest run from its checkpoint, with that run's settings and cameras"
        return "Turn a capture, a folder of photos or a video into a Gaussian splat. You can keep working meanwhile"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if self.filepath or members.current(context):
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def start(self, context: bpy.types.Context) -> state.Activity:
        chosen = members.current(context)
        if not (chosen or self.filepath):
            raise InputError("There is no capture to train. Choose a folder of photos or a video")
        request = replace(Request.of(self, context), resume=self.resume)
        if chosen and not self.filepath:
            return start_training(context, chosen, request)

        activity = start_import(objects.absolute(self.filepath), upright=True, take_camera=True)
        activity.then = lambda: start_training(bpy.context, members.of(bpy.context.scene, activity.capture), request)
        return activity
