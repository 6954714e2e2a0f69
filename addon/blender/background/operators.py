"""Operators that start a job, and those that steer it."""

from typing import ClassVar

import bpy

from ...errors import InputError
from . import state


class JobOperator(bpy.types.Operator):
    """Returns at once when clicked. Called from a script it blocks, and raises if the job fails."""

    kind: ClassVar[state.Kind]

    def start(self, context: bpy.types.Context) -> state.Activity:
        raise NotImplementedError

    @property
    def clicked(self) -> bool:
        return bool(self.options.is_invoke)

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Another Splatsmith job is running")
        return state.running is None

    def execute(self, context: bpy.types.Context) -> set[str]:
        from .. import indicator
        from . import runner

        try:
            with indicator.shown(after=indicator.UNASKED_SECONDS):
                runner.begin(self.start(context))
        except (InputError, OSError) as error:  # such as a full disk
            state.fail(self.kind, str(error))
            runner.redraw()
        else:
            if not self.clicked:
                runner.wait()
        for message in state.messages:  # after a click, only a refusal. The sidebar may be closed
            self.report({"ERROR" if message.is_error else "INFO"}, message.text)
        return {"CANCELLED" if any(message.is_error for message in state.messages) else "FINISHED"}


class SPLATSMITH_OT_pause(bpy.types.Operator):
    """Pause training, or carry on"""

    bl_idname = "splatsmith.pause"
    bl_label = "Pause"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return state.running is not None and state.running.trains and not state.running.stopping

    def execute(self, context: bpy.types.Context) -> set[str]:
        from ...jobs.client import Worker

        activity = state.running
        assert activity
        assert isinstance(activity.task, Worker)
        if activity.paused:
            activity.task.resume()
        else:
            activity.task.pause()
        return {"FINISHED"}


class SPLATSMITH_OT_stop(bpy.types.Operator):
    """End the job. Training keeps its result so far, and can be resumed"""

    bl_idname = "splatsmith.stop"
    bl_label = "Stop"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return state.running is not None and not state.running.stopping

    def execute(self, context: bpy.types.Context) -> set[str]:
        assert state.running
        state.running.stop()
        return {"FINISHED"}


class SPLATSMITH_OT_job_result(bpy.types.Operator):
    """Make an undo step of what a job has added"""

    # A bare undo step would leave an earlier operator in the redo panel, which would undo the result to run that again.
    bl_idname = "splatsmith.job_result"
    bl_label = "Splatsmith Result"
    bl_options: ClassVar = {"REGISTER", "UNDO", "INTERNAL"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return state.running is not None

    def execute(self, context: bpy.types.Context) -> set[str]:
        return {"FINISHED"}
