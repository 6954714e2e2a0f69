"""Train Splat and Refine."""

from dataclasses import replace

import bpy

from ...settings import TrainSettings
from .. import objects, properties
from ..background import state
from ..background.operators import JobOperator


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
        from ..captures import members

        if self.filepath or members.current(context):
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def start(self, context: bpy.types.Context) -> state.Activity:
        from .start import Request, start_on_capture

        path = objects.absolute(self.filepath) if self.filepath else None
        return start_on_capture(context, path, replace(Request.of(self, context), resume=self.resume))


@properties.declares(TrainSettings, options={"SKIP_SAVE", "HIDDEN"})
class SPLATSMITH_OT_refine(JobOperator):
    """Train the splat further against its capture, into a new object. What was cut away stays away"""

    bl_idname = "splatsmith.refine"
    bl_label = "Refine"
    kind = "refine"

    def start(self, context: bpy.types.Context) -> state.Activity:
        from .refine import start_refining

        return start_refining(self, context)
