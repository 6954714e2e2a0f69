"""Import Capture."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...formats.survey import Survey, read_survey
from ...jobs.client import Worker
from ...jobs.jobs import SurveyJob
from .. import objects, preferences
from ..background import state
from . import building, framing, placement, tree

STEP_BACK = 1.3  # times the distance of the camera that the viewport looks over


def start_import(capture: Path, upright: bool, take_camera: bool) -> state.Activity:
    """Reads or solves the capture in a worker under Blender's own Python, so it needs no training runtime."""

    def deliver(result: dict[str, Any]) -> None:
        if result["stopped"]:
            return
        survey, scene = read_survey(output), bpy.context.scene
        parent = building.build(scene, survey, placement.upright(survey) if upright else Matrix(), capture)
        if take_camera:
            scene.camera = tree.cameras_of(parent)[0]
            framing.follow_camera(scene)
        objects.select_only(bpy.context, parent)
        activity.capture_uid = parent.session_uid
        _show(parent.matrix_basis, survey)
        state.messages += [state.Message("import", note) for note in survey.notes]

    worker = Worker()
    activity = state.Activity("import", worker, deliver)
    activity.cleanup.callback(worker.close)
    output = activity.scratch() / "survey.npz"
    workspaces = preferences.results_folder() / "captures"
    worker.submit(SurveyJob(str(capture), str(output), str(workspaces), bpy.context.scene.splatsmith_train.max_size))
    return activity


def _show(world_from_capture: Matrix, survey: Survey) -> None:
    """Points the viewports at the subject from behind a typical camera. From elsewhere a splat may show only smears."""
    centre = np.median(placement.subject(survey), axis=0)
    offsets = np.array([shot.camera.position for shot in survey.shots]) - centre
    typical = offsets[np.linalg.norm(offsets - np.median(offsets, axis=0), axis=1).argmin()]
    offset = world_from_capture.to_3x3() @ Vector(typical)
    for area in objects.viewports():
        space = area.spaces.active
        space.region_3d.view_location = world_from_capture @ Vector(centre)
        space.region_3d.view_rotation = offset.to_track_quat("Z", "Y")
        space.region_3d.view_distance = max(STEP_BACK * offset.length, survey.extent * world_from_capture.median_scale)
        space.overlay.show_relationship_lines = False  # one from every camera would bury the scene
