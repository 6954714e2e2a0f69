"""Import Capture, and stepping through a capture's photos."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...errors import InputError
from ...formats.survey import Survey, read_survey
from ...jobs.client import Worker
from ...jobs.jobs import SurveyJob
from .. import objects, preferences
from ..background import state
from ..background.operators import JobOperator
from . import framing, photos, placement, tree

STEP_BACK = 1.3  # times the distance of the camera that the viewport looks over


class SPLATSMITH_OT_import_capture(JobOperator):
    """Add the cameras and points of a folder of photos, a video, a COLMAP model or a transforms.json"""

    bl_idname = "splatsmith.import_capture"
    bl_label = "Import Capture"
    kind = "import"

    filepath: bpy.props.StringProperty(subtype="FILE_PATH", options={"PATH_SUPPORTS_BLEND_RELATIVE"})
    upright: bpy.props.BoolProperty(
        name="Stand Upright",
        description="Stand the capture on the floor at a handy size. Otherwise keep its coordinates",
        default=True,
    )

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def start(self, context: bpy.types.Context) -> state.Activity:
        if not self.filepath:
            raise InputError("Choose a folder of photos, a video, or any file of a model")
        return start_import(objects.absolute(self.filepath), upright=self.upright, take_camera=True)


class SPLATSMITH_OT_look_through(bpy.types.Operator):
    """Look through the capture's cameras"""

    bl_idname = "splatsmith.look_through"
    bl_label = "Look Through"

    step: bpy.props.IntProperty(name="Step", description="How many photos to move on by", options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return tree.has_photos(tree.current(context))

    def execute(self, context: bpy.types.Context) -> set[str]:
        scene, cameras = context.scene, tree.cameras_of(tree.current(context))
        index = 0
        if scene.camera in cameras:
            index = (cameras.index(scene.camera) + self.step) % len(cameras)
            for background in scene.camera.data.background_images:
                if background.image and not background.image.is_dirty:
                    background.image.buffers_free()  # or leafing through the photos fills the memory
        scene.camera = cameras[index]
        framing.follow_camera(scene)
        objects.look_through(context, scene.camera)
        return {"FINISHED"}


class SPLATSMITH_OT_flip(bpy.types.Operator):
    """Choose whether the capture's cameras show their photos or the splat"""

    bl_idname = "splatsmith.flip"
    bl_label = "Flip Photo and Splat"

    photo: bpy.props.BoolProperty(
        name="Photo", description="Show the photo. If not given, show the other of the two", options={"SKIP_SAVE"}
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return tree.has_photos(tree.current(context))

    def execute(self, context: bpy.types.Context) -> set[str]:
        cameras = tree.cameras_of(tree.current(context))
        given = self.properties.is_property_set("photo")
        photos.show(cameras, self.photo if given else not any(map(photos.is_shown, cameras)))
        return {"FINISHED"}


def start_import(capture: Path, upright: bool, take_camera: bool) -> state.Activity:
    """Reads or solves the capture in a worker under Blender's own Python, so it needs no training runtime."""

    def deliver(result: dict[str, Any]) -> None:
        if result["stopped"]:
            return
        survey, scene = read_survey(output), bpy.context.scene
        parent = tree.build(scene, survey, placement.upright(survey) if upright else Matrix(), capture)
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
