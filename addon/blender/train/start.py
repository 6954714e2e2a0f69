"""Starting a run on the cameras as they stand."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy

from ...errors import InputError
from ...formats.lineup import write_lineup
from ...formats.ply import write_ply
from ...jobs import runtime
from ...jobs.jobs import TrainJob
from ...settings import TrainSettings
from ...splats import Splats
from .. import preferences, properties
from ..background import state, trainer
from ..background.operators import JobOperator
from ..captures import building, members, tree
from ..captures.importing import start_import
from ..captures.lineup import lineup_of
from ..captures.members import Members
from . import runs
from .arrival import Arrival
from .live import LivePreview


@dataclass(frozen=True)
class Request:
    """What Train Splat was asked. It outlasts the operator, since an import may come first."""

    python: Path
    settings: TrainSettings
    live: bool  # show the splat while it trains
    resume: bool = False
    refined: Splats | None = None  # in the capture's coordinates

    @classmethod
    def of(cls, operator: JobOperator, context: bpy.types.Context) -> "Request":
        """Each setting that the operator was not given comes from the panel."""
        python = runtime.find_python(preferences.chosen_python())
        if python is None:
            raise InputError("The training runtime is not installed. Press Install Runtime in the Splats tab")
        names = (name for name, _ in TrainSettings.declared())
        given = {name: getattr(operator, name) for name in names if operator.properties.is_property_set(name)}
        settings = replace(properties.read(TrainSettings, context.scene.splatsmith_train), **given)
        return cls(python, settings, live=operator.clicked)


def start_on_capture(context: bpy.types.Context, path: Path | None, request: Request) -> state.Activity:
    """On what is imported from the path, or else on the current capture."""
    if path:
        activity = start_import(path, upright=True, take_camera=True)
        activity.then = lambda: start_training(bpy.context, members.of(bpy.context.scene, activity.capture), request)
        return activity
    if chosen := members.current(context):
        return start_training(context, chosen, request)
    raise InputError("There is no capture to train. Choose a folder of photos or a video")


def start_training(
    context: bpy.types.Context, chosen: Members, request: Request, edited: bpy.types.Object | None = None
) -> state.Activity:
    """A refined splat takes the place of the `edited` one."""
    key, worker = runs.key(context.scene, chosen.parent), trainer.get(request.python)
    job = runs.resumable(key) if request.resume else _new_job(context, chosen, request)
    if job is None:
        name = (chosen.parent or context.scene).name
        raise InputError(f"{name}: has no checkpoint to resume from, or another Blender is using it")
    if request.resume:
        edited = context.scene.objects.get(runs.edited_name(key, job))
    parent = chosen.parent or building.build_for_scene(context.scene, key)
    activity = state.Activity("refine" if job.refine else "train", worker, capture_uid=parent.session_uid)
    activity.cleanup.callback(_remove_if_fruitless, job, activity)
    on_finish = runs.remember(key, job, edited.name if edited else "")
    if request.live:
        job = replace(job, snapshots=str(activity.scratch()))
        activity.on_tick = LivePreview(activity).update
    worker.submit(job)

    arrival = Arrival(activity, parent, edited)

    def deliver(result: dict[str, Any]) -> None:
        if "output" not in result:  # stopped before the first step
            return
        if not result["stopped"]:
            on_finish()
        arrival.add(result)

    activity.deliver = deliver
    return activity


def _new_job(context: bpy.types.Context, chosen: Members, request: Request) -> TrainJob:
    """What the run takes from the scene is kept with it, so that Resume does not depend on the scene."""
    source, lineup = tree.source(chosen.parent), lineup_of(context, chosen)
    output = runs.new_output(preferences.results_folder(), (chosen.parent or context.scene).name)
    job = TrainJob(source, str(output), request.settings)
    if not (source and lineup.is_untouched):
        write_lineup(file := output.with_name("cameras.json"), lineup)
        job = replace(job, lineup=str(file))
    if request.refined is not None:
        write_ply(file := output.with_suffix(".edited.ply"), request.refined)
        job = replace(job, refine=str(file))
    return job


def _remove_if_fruitless(job: TrainJob, activity: state.Activity) -> None:
    folder, inputs = Path(job.output).parent, {Path(file) for file in (job.lineup, job.refine) if file}
    with contextlib.suppress(OSError):
        # A worker that is still busy is about to write a checkpoint, which needs them.
        if not activity.task.busy and set(folder.iterdir()) == inputs:
            for file in inputs:
                file.unlink()
        folder.rmdir()
