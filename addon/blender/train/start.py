"""Starting a run on the cameras as they stand, and bringing its result into the scene."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy

from ...errors import InputError
from ...formats.lineup import write_lineup
from ...formats.ply import read_ply
from ...jobs.jobs import TrainJob
from ...settings import TrainSettings
from .. import objects, pointcloud, preferences
from ..background import state, trainer
from ..captures import tree
from ..captures.lineup import lineup_of
from ..captures.members import Members
from ..render import show_photo_colours
from . import runs
from .live import LivePreview

RESULT_KEYS = ("output", "stopped", "steps", "training_seconds", "device", "psnr", "ssim")


@dataclass(frozen=True)
class Request:
    """What Train Splat was asked. It outlasts the operator, since an import may come first."""

    python: Path
    settings: TrainSettings
    resume: bool
    live: bool  # show the splat while it trains


def start_training(context: bpy.types.Context, members: Members, request: Request) -> state.Activity:
    key, worker = runs.key(context.scene, members.parent), trainer.get(request.python)
    job = runs.resumable(key) if request.resume else _new_job(context, members, request.settings)
    if job is None:
        raise InputError(f"{(members.parent or context.scene).name}: its latest run left no checkpoint to resume from")
    parent = members.parent or tree.build_for_scene(context.scene, key)
    activity = state.Activity("train", worker, capture_uid=parent.session_uid)
    activity.cleanup.callback(_remove_if_fruitless, job, activity)
    runs.remember(key, job)
    if request.live:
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


def _new_job(context: bpy.types.Context, members: Members, settings: TrainSettings) -> TrainJob:
    """The changes to the cameras are kept with the run, so that Resume does not depend on the scene."""
    source, lineup = tree.source(members.parent), lineup_of(context, members)
    output = runs.new_output(preferences.results_folder(), (members.parent or context.scene).name)
    if source and lineup.is_untouched:
        return TrainJob(source, str(output), settings)
    write_lineup(file := output.with_name("cameras.json"), lineup)
    return TrainJob(source, str(output), settings, lineup=str(file))


def _remove_if_fruitless(job: TrainJob, activity: state.Activity) -> None:
    folder = Path(job.output).parent
    with contextlib.suppress(OSError):
        # A worker that is still busy is about to write a checkpoint, which needs the cameras.
        if job.lineup and not activity.task.busy and list(folder.iterdir()) == [Path(job.lineup)]:
            Path(job.lineup).unlink()
        folder.rmdir()
