"""Import Capture."""

import math
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Quaternion, Vector

from ...formats.survey import Survey, read_survey
from ...jobs.client import Worker
from ...jobs.jobs import SurveyJob
from ...splats import Doubles
from .. import objects, preferences
from ..background import state
from . import building, framing, placement, tree

STEP_BACK = 1.3  # times the distance of the camera that the viewport looks over
LIFT = math.radians(10)  # above that camera, which would otherwise cover the subject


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
    offset = Vector(_typical(offsets @ np.array(world_from_capture.to_3x3()).T))
    for area in objects.viewports():
        space = area.spaces.active
        space.region_3d.view_location = world_from_capture @ Vector(centre)
        space.region_3d.view_rotation = offset.to_track_quat("Z", "Y") @ Quaternion((1, 0, 0), -LIFT)
        space.region_3d.view_distance = max(STEP_BACK * offset.length, survey.extent * world_from_capture.median_scale)
        space.overlay.show_relationship_lines = False  # one from every camera would bury the scene


def _typical(offsets: Doubles) -> Doubles:
    """The most central of those at a middling height. Of a whole dome, it would be the one that looks straight down."""
    rises = np.arctan2(offsets[:, 2], np.hypot(offsets[:, 0], offsets[:, 1]))
    middling = offsets[np.abs(rises - np.median(rises)).argsort()[: 1 + len(offsets) // 4]]
    return np.asarray(middling[np.linalg.norm(middling - np.median(offsets, axis=0), axis=1).argmin()])
