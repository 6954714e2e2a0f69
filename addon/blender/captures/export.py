"""Export Capture."""

import bpy

from ...errors import InputError
from ...formats.export_place import ExportPlace, Format
from ...formats.lineup import write_lineup
from ...jobs.client import Worker
from ...jobs.jobs import ExportCaptureJob
from .. import objects, properties
from ..background import state
from ..background.operators import JobOperator
from . import members, tree
from .lineup import lineup_of


class SPLATSMITH_OT_export_capture(JobOperator):
    """Save the cameras as they stand in the scene, with their photos and points, into a folder for other programs"""

    bl_idname = "splatsmith.export_capture"
    bl_label = "Export Capture"
    kind = "export"

    filepath: properties.picked_path("FILE_PATH")
    format: bpy.props.EnumProperty(
        name="Format",
        items=[
            ("COLMAP", "COLMAP", "A binary model in sparse/0"),
            ("COLMAP_TEXT", "COLMAP Text", "A text model in sparse/0"),
            ("TRANSFORMS", "transforms.json", "As nerfstudio and instant-ngp read it. A .json name also chooses this"),
        ],
    )
    overwrite: bpy.props.BoolProperty(
        name="Overwrite", description="Replace the model that is already there", options={"SKIP_SAVE"}
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if not (tree.current(context) or members.current(context)):
            cls.poll_message_set("Import a capture, or give cameras their photos as backgrounds")
            return False
        return super().poll(context)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        parent = tree.current(context)
        self.filepath = f"{bpy.path.clean_name(parent.name if parent else context.scene.name)}-export"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def start(self, context: bpy.types.Context) -> state.Activity:
        if not self.filepath:
            raise InputError("Choose a folder for the capture")
        path, chosen = objects.absolute(self.filepath), members.current(context)
        assert chosen
        format: Format = "TRANSFORMS" if path.suffix.lower() == ".json" else self.format
        ExportPlace.at(path, format).check(self.overwrite)
        source, lineup = tree.source(chosen.parent), lineup_of(context, chosen)

        activity = state.Activity(self.kind, worker := Worker())
        activity.cleanup.callback(worker.close)
        write_lineup(file := activity.scratch() / "cameras.json", lineup)
        worker.submit(ExportCaptureJob(source, str(file), str(path), format, self.overwrite))
        return activity
