"""Importing and exporting splats.

The attributes keep a file's own coordinates and the object's rotation stands them upright, so nothing is lost on the
way in and out. The object remembers how it was stood up, and an export to the same format undoes that.
"""

from functools import partial
from pathlib import Path
from typing import ClassVar

import bpy
from bpy_extras.io_utils import ExportHelper, ImportHelper, poll_file_object_drop

from ...errors import InputError
from ...formats import table
from ...settings import AXIS_CHOICES
from .. import objects, properties, schema
from ..captures.tree import current_splat
from ..parts import additions

AXIS_ITEMS = [(axis.upper(), axis.upper(), "") for axis in AXIS_CHOICES]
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
        from ...splats.progress import counted
        from .. import indicator
        from ..render.colour import show_photo_colours
        from .importing import import_file

        paths = [objects.absolute(self.directory) / file.name for file in self.files if file.name]
        imported = False
        with indicator.shown():
            for path in counted(paths or [objects.absolute(self.filepath)]):
                try:
                    import_file(context, path, self.up.lower(), partial(self.report, {"WARNING"}))
                    imported = True
                except InputError as error:
                    self.report({"ERROR"}, str(error))
        if imported and (change := show_photo_colours(context.scene)):
            self.report({"INFO"}, change)
        return {"FINISHED" if imported else "CANCELLED"}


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
            each.modifiers or each.is_instancer or schema.is_splat(each) for each in context.view_layer.objects.selected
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
        from .. import indicator
        from .exporting import export_file

        path, note = objects.absolute(self.filepath), partial(self.report, {"WARNING"})
        try:
            with indicator.shown():
                count = export_file(context, path, self.as_placed, self.up.lower(), note)
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, f"Exported {count:,} splats to {path.name}")
        return {"FINISHED"}


class SPLATSMITH_FH_splats(bpy.types.FileHandler):
    bl_label = "Gaussian Splats"
    bl_import_operator = "splatsmith.import_splats"
    bl_file_extensions = ";".join(EXTENSIONS)

    @classmethod
    def poll_drop(cls, context: bpy.types.Context) -> bool:
        return bool(poll_file_object_drop(context))


register, unregister = additions(
    [SPLATSMITH_OT_import_splats, SPLATSMITH_OT_export_splats, SPLATSMITH_FH_splats],
    menu_entries={
        "TOPBAR_MT_file_import": ("splatsmith.import_splats", MENU_TEXT),
        "TOPBAR_MT_file_export": ("splatsmith.export_splats", MENU_TEXT),
    },
)
