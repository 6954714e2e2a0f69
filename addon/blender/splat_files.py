"""Importing and exporting splats.

The attributes keep a file's own coordinates and the object's rotation stands them upright, so nothing is lost on the
way in and out. The object remembers how it was stood up, and an export to the same format undoes that.
"""

from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import bpy
import numpy as np
from bpy_extras.io_utils import ExportHelper, ImportHelper, poll_file_object_drop
from mathutils import Matrix

from ..errors import InputError
from ..formats import any_format, table
from ..formats.axes import AXES
from ..formats.values import Note, assembled, mended
from ..splats import Splats
from ..splats.progress import counted, stage
from . import indicator, objects, pointcloud, properties
from .captures import tree
from .file_frames import FileFrame, frame_for, remember
from .parts import additions
from .render import show_photo_colours
from .shown_splats import shown_by

AXIS_ITEMS = [(axis.upper(), axis.upper(), "") for axis in AXES]
EXTENSIONS = list(dict.fromkeys(Path(f"name{suffix}").suffix for suffix in table.SUFFIXES))
PATTERNS = ";".join(f"*{extension}" for extension in EXTENSIONS)
MENU_TEXT = (
    f"Gaussian Splats ({', '.join(dict.fromkeys(Path(f'name{each.suffixes[0]}').suffix for each in table.FORMATS))})"
)


class SPLATSMITH_OT_import_splats(bpy.types.Operator, ImportHelper):
    """Add Gaussian splats from a file. They are stored in the .blend"""

    bl_idname = "splatsmith.import_splats"
    bl_label = "Import Splats"
    bl_options: ClassVar = {"REGISTER", "UNDO"}

    filepath: properties.picked_path("FILE_PATH")
    directory: properties.picked_path("DIR_PATH")
    files: bpy.props.CollectionProperty(type=bpy.types.OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"})
    filter_glob: bpy.props.StringProperty(default=f"{PATTERNS};{table.SOG_INDEX}", options={"HIDDEN"})
    up: bpy.props.EnumProperty(
        name="Up",
        description="The axis that points up in the file",
        items=[("AUTO", "Automatic", "What the file says, or else what is usual for its format"), *AXIS_ITEMS],
    )

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        dropped = self.filepath or self.files
        return self.execute(context) if dropped else set(super().invoke(context, event))

    def execute(self, context: bpy.types.Context) -> set[str]:
        paths = [objects.absolute(self.directory) / file.name for file in self.files if file.name]
        imported = False
        with indicator.shown():
            for path in counted(paths or [objects.absolute(self.filepath)]):
                try:
                    self._import(context, path)
                    imported = True
                except InputError as error:
                    self.report({"ERROR"}, str(error))
        return {"FINISHED" if imported else "CANCELLED"}

    def _import(self, context: bpy.types.Context, path: Path) -> None:
        with stage(0, 0.5):
            splats = any_format.read_splats(path, note=lambda text: self.report({"WARNING"}, text), by_term=True)
        splats, format = replace(splats, up=AXES.get(self.up.lower(), splats.up)), table.format_of(path)
        assert format
        assert splats.up is not None
        name = path.parent.name if path.name == table.SOG_INDEX else table.without_suffix(path.name)
        with stage(0.5, 1):
            object, frame = pointcloud.to_object(splats, name), FileFrame(splats.up, splats.origin)
        object.rotation_euler = Matrix(frame.world_from_file).to_euler()
        remember(object, format, frame)
        objects.link(context, object)
        objects.select_only(context, object)
        if change := show_photo_colours(context.scene):
            self.report({"INFO"}, change)


class SPLATSMITH_OT_export_splats(bpy.types.Operator, ExportHelper):
    """Save the selected splats as one file, as they are shown"""

    bl_idname = "splatsmith.export_splats"
    bl_label = "Export Splats"

    filepath: bpy.props.StringProperty(subtype="FILE_PATH", options={"HIDDEN", "PATH_SUPPORTS_BLEND_RELATIVE"})
    filter_glob: bpy.props.StringProperty(default=PATTERNS, options={"HIDDEN"})
    suffix: bpy.props.EnumProperty(
        name="Format",
        description="Changes how the name ends in the file browser, which is what chooses the format",
        items=[(suffix, f"{each.name} ({suffix})", "") for each in table.FORMATS for suffix in each.suffixes],
    )
    as_placed: bpy.props.BoolProperty(
        name="As Placed",
        description="Save the splats as they stand in the scene. Otherwise in the active splat's own coordinates",
        default=True,
    )
    up: bpy.props.EnumProperty(
        name="Up",
        description="The axis that is to point up in a file that is saved as placed",
        items=[
            ("AUTO", "Automatic", "As it was imported, if from this format. Otherwise what is usual for the format"),
            *AXIS_ITEMS,
        ],
    )
    _suffix_shown = ""

    @property
    def filename_ext(self) -> str:
        return str(self.suffix)

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select a splat")
        may_make_splats = (
            each.modifiers or each.is_instancer or pointcloud.is_splat(each) for each in _selected(context)
        )
        return current_splat(context) is not None or any(may_make_splats)

    def check(self, context: bpy.types.Context) -> bool:
        """Keeps the name and the format alike in the file browser, whichever of them the user changed."""
        before, stem = self.filepath, table.without_suffix(self.filepath)
        if (typed := before[len(stem) :].lower()) and self._suffix_shown in ("", self.suffix):
            self.suffix = typed
        elif bpy.path.basename(before):
            self.filepath = stem + self.suffix
        self._suffix_shown = self.suffix
        return bool(self.filepath != before)

    def execute(self, context: bpy.types.Context) -> set[str]:
        path = objects.absolute(self.filepath)

        def note(text: str) -> None:
            self.report({"WARNING"}, text)

        try:
            with indicator.shown():
                with stage(0, 0.4):
                    splats = _exported(context, path, self.as_placed, self.up.lower(), note)
                with stage(0.4, 1):
                    any_format.write_splats(path, splats, note)
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, f"Exported {len(splats):,} splats to {path.name}")
        return {"FINISHED"}


def _exported(context: bpy.types.Context, path: Path, as_placed: bool, up: str, note: Note) -> Splats:
    """The splats that the selection shows, or else the current splat's, in the file's coordinates."""
    format, depsgraph, current = table.format_named(path), context.evaluated_depsgraph_get(), current_splat(context)
    with stage(0, 0.6):
        shown = shown_by(_selected(context), depsgraph) or shown_by([current] if current else [], depsgraph)
    if not shown:
        raise InputError(f"{path}: there are no splats to write: the selected objects show none")
    main = next((each.owner for each in shown if each.owner == current), shown[0].owner)
    if as_placed:
        frame = FileFrame(AXES[up]) if up in AXES else frame_for(main, format)
        file_from_world, origin, direction = frame.world_from_file.T, frame.origin, frame.up
    else:
        file_from_world = np.linalg.pinv(np.array(main.evaluated_get(depsgraph).matrix_world, np.float64))
        stored = pointcloud.stored_fields(main.data or main)
        origin, direction = stored["origin"], stored["up"]
    with stage(0.6, 0.7):
        parts = [(mended(each.splats, path, note), each.places(file_from_world)) for each in counted(shown)]
    with stage(0.7, 1):
        whole = assembled(path, parts, note)
    return replace(whole, origin=whole.origin + origin, up=direction)


def _selected(context: bpy.types.Context) -> list[bpy.types.Object]:
    return list(context.view_layer.objects.selected)


class SPLATSMITH_FH_splats(bpy.types.FileHandler):
    bl_label = "Gaussian Splats"
    bl_import_operator = "splatsmith.import_splats"
    bl_file_extensions = ";".join(EXTENSIONS)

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


register, unregister = additions(
    [SPLATSMITH_OT_import_splats, SPLATSMITH_OT_export_splats, SPLATSMITH_FH_splats],
    menu_entries={
        "TOPBAR_MT_file_import": ("splatsmith.import_splats", MENU_TEXT),
        "TOPBAR_MT_file_export": ("splatsmith.export_splats", MENU_TEXT),
    },
)
