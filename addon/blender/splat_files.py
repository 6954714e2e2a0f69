"""Importing and exporting splats.

The attributes keep a file's own coordinates and the object's rotation stands them upright, so nothing is lost on the
way in and out.
"""

from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import bpy
import numpy as np
from bpy_extras.io_utils import ExportHelper, ImportHelper, poll_file_object_drop

from ..errors import InputError
from ..formats.ply import read_ply, write_ply
from ..splats.transform import transformed
from . import objects, pointcloud
from .captures import placement, tree
from .render import show_photo_colours

AXES = {"-Y": (0, -1, 0), "Y": (0, 1, 0), "Z": (0, 0, 1), "-Z": (0, 0, -1), "X": (1, 0, 0), "-X": (-1, 0, 0)}
USUAL_UP = AXES["-Y"]
FILE_FROM_WORLD = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]], np.float64)


class SPLATSMITH_OT_import_splats(bpy.types.Operator, ImportHelper):
    """Add Gaussian splats from a PLY file. They are stored in the .blend"""

    bl_idname = "splatsmith.import_splats"
    bl_label = "Import Splats"
    bl_options: ClassVar = {"REGISTER", "UNDO"}

    filepath: bpy.props.StringProperty(
        subtype="FILE_PATH", options={"HIDDEN", "SKIP_SAVE", "PATH_SUPPORTS_BLEND_RELATIVE"}
    )
    directory: bpy.props.StringProperty(
        subtype="DIR_PATH", options={"HIDDEN", "SKIP_SAVE", "PATH_SUPPORTS_BLEND_RELATIVE"}
    )
    files: bpy.props.CollectionProperty(type=bpy.types.OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"})
    filter_glob: bpy.props.StringProperty(default="*.ply", options={"HIDDEN"})
    up: bpy.props.EnumProperty(
        name="Up",
        description="The axis that points up in the file",
        items=[
            ("AUTO", "Automatic", "What the file says, or else -Y, as most splat files have it"),
            *((axis, axis, "") for axis in AXES),
        ],
    )

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        dropped = self.filepath or self.files
        return self.execute(context) if dropped else set(super().invoke(context, event))

    def execute(self, context: bpy.types.Context) -> set[str]:
        paths = [objects.absolute(self.directory) / file.name for file in self.files if file.name]
        imported = False
        for path in paths or [objects.absolute(self.filepath)]:
            try:
                self._import(context, path)
                imported = True
            except InputError as error:
                self.report({"ERROR"}, str(error))
        return {"FINISHED" if imported else "CANCELLED"}

    def _import(self, context: bpy.types.Context, path: Path) -> None:
        splats = read_ply(path, note=lambda text: self.report({"WARNING"}, text))
        object = pointcloud.to_object(splats, path.stem)
        up = AXES.get(self.up, USUAL_UP if splats.up is None else splats.up)
        object.rotation_euler = placement.standing(up).to_euler()
        objects.link(context, object)
        objects.select_only(context, object)
        if change := show_photo_colours(context.scene):
            self.report({"INFO"}, change)


class SPLATSMITH_OT_export_splats(bpy.types.Operator, ExportHelper):
    """Save the splat as a PLY file, with its modifiers applied"""

    bl_idname = "splatsmith.export_splats"
    bl_label = "Export Splats"

    filename_ext = ".ply"
    filepath: bpy.props.StringProperty(subtype="FILE_PATH", options={"HIDDEN", "PATH_SUPPORTS_BLEND_RELATIVE"})
    filter_glob: bpy.props.StringProperty(default="*.ply", options={"HIDDEN"})
    as_placed: bpy.props.BoolProperty(
        name="As Placed",
        description="Save it as it stands in the scene, with -Y up as viewers expect. Otherwise keep its coordinates",
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select a splat")
        return current_splat(context) is not None

    def execute(self, context: bpy.types.Context) -> set[str]:
        object, path = current_splat(context), objects.absolute(self.filepath)
        assert object
        try:
            if path.suffix.lower() != self.filename_ext:
                raise InputError(f"{path}: the name must end in {self.filename_ext}")
            evaluated = object.evaluated_get(context.evaluated_depsgraph_get())
            splats = replace(pointcloud.from_pointcloud(evaluated.data), **pointcloud.stored_fields(object.data))
            if self.as_placed:
                file_from_object = FILE_FROM_WORLD @ np.array(evaluated.matrix_world)
                splats = transformed(replace(splats, origin=np.zeros(3)), file_from_object)
                splats = replace(splats, up=np.array(USUAL_UP, np.float64))  # the scene's up, however it was turned
            write_ply(path, splats)
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, f"Exported {len(splats):,} splats to {path.name}")
        return {"FINISHED"}


class SPLATSMITH_FH_splats(bpy.types.FileHandler):
    bl_label = "Gaussian Splats"
    bl_import_operator = "splatsmith.import_splats"
    bl_file_extensions = ".ply"

    @classmethod
    def poll_drop(cls, context: bpy.types.Context) -> bool:
        return bool(poll_file_object_drop(context))


def current_splat(context: bpy.types.Context) -> bpy.types.Object | None:
    """The active splat, or else the one that the current capture shows."""
    if pointcloud.is_splat(active := context.view_layer.objects.active):
        return active
    parent = tree.current(context)
    shown = [child for child in parent.children if pointcloud.is_splat(child) and child.visible_get()] if parent else []
    return shown[-1] if shown else None


def _import_entry(menu: bpy.types.Menu, context: bpy.types.Context) -> None:
    menu.layout.operator("splatsmith.import_splats", text="Gaussian Splats (.ply)")


def _export_entry(menu: bpy.types.Menu, context: bpy.types.Context) -> None:
    menu.layout.operator("splatsmith.export_splats", text="Gaussian Splats (.ply)")


_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    [SPLATSMITH_OT_import_splats, SPLATSMITH_OT_export_splats, SPLATSMITH_FH_splats]
)


def register() -> None:
    _register_classes()
    bpy.types.TOPBAR_MT_file_import.append(_import_entry)
    bpy.types.TOPBAR_MT_file_export.append(_export_entry)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_export.remove(_export_entry)
    bpy.types.TOPBAR_MT_file_import.remove(_import_entry)
    _unregister_classes()
