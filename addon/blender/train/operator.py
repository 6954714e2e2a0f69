"""Train Splat."""

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...errors import InputError
from ...formats.ply import read_ply
from ...jobs import runtime
from ...jobs.jobs import TrainJob
from ...settings import TrainSettings
from .. import objects, pointcloud, preferences, properties
from ..background import state, trainer
from ..background.operators import JobOperator
from ..captures import tree
from ..render import show_photo_colours
from . import runs
from .live import LivePreview

RESULT_KEYS = ("output", "stopped", "steps", "training_seconds", "device", "psnr", "ssim")


@properties.declares(TrainSettings, options={"SKIP_SAVE"})
class SPLATSMITH_OT_train(JobOperator):
    bl_idname = "splatsmith.train"
    bl_label = "Train Splat"
    kind = "train"

    resume: bpy.props.BoolProperty(
        name="Resume", description="Carry on the capture's latest run, with that run's settings", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        if properties.resume:
            return "Carry on the capture's latest run from its checkpoint, with that run's settings"
        return "Turn the capture's photos into a Gaussian splat. You can keep working meanwhile"

    def start(self, context: bpy.types.Context) -> state.Activity:
        parent = tree.current(context)
        if parent is None:
            raise InputError("There is no capture to train. Import one first")
        python = runtime.find_python(preferences.chosen_python())
        if python is None:
            raise InputError("The training runtime is not installed. Press Install Runtime in the Splats tab")
        activity = state.Activity(self.kind, worker := trainer.get(python), capture_uid=parent.session_uid)
        job = self._job(context, parent)
        activity.cleanup.callback(_remove_if_empty, Path(job.output).parent)
        runs.remember(job)
        if self.clicked:
            job = replace(job, snapshots=str(activity.scratch()))
            activity.on_tick = LivePreview(activity).update
        worker.submit(job)

        name, place = f"{parent.name} Splat", parent.matrix_world.copy()

        def deliver(result: dict[str, Any]) -> None:
            if "output" not in result:  # stopped before the first step
                return
            object = pointcloud.to_object(read_ply(Path(result["output"])), name)
            object[tree.RESULT] = {key: result[key] for key in RESULT_KEYS if result[key] is not None}
            if (parent := activity.capture) and parent.users_collection:
                tree.add_splat(parent, object)
            else:  # deleted or undone meanwhile, which is no reason to lose the result
                object.matrix_basis = place
                bpy.context.scene.collection.objects.link(object)
            objects.select_only(bpy.context, object)
            if change := show_photo_colours(bpy.context.scene):
                state.messages.append(state.Message(activity.kind, change))

        activity.deliver = deliver
        return activity

    def _job(self, context: bpy.types.Context, parent: bpy.types.Object) -> TrainJob:
        source = tree.source(parent)
        if self.resume:
            if job := runs.resumable(source):
                return job
            raise InputError(f"{parent.name}: its latest run left no checkpoint to resume from")
        given = {
            name: getattr(self, name) for name, _ in TrainSettings.declared() if self.properties.is_property_set(name)
        }
        settings = replace(properties.read(TrainSettings, context.scene.splatsmith_train), **given)
        return TrainJob(str(source), str(runs.new_output(preferences.results_folder(), parent.name)), settings)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()
