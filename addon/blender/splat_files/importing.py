"""Import Splats."""

from dataclasses import replace
from pathlib import Path

import bpy
from mathutils import Matrix

from ...formats import any_format, table
from ...formats.axes import AXES
from ...formats.values import Note
from ...splats.progress import stage
from .. import objects, pointcloud
from .frames import FileFrame, remember


def import_file(context: bpy.types.Context, path: Path, up: str, note: Note) -> None:
    """`up` names an axis, unless it is left to the file."""
    with stage(0, 0.5):
        splats = any_format.read_splats(path, note, by_term=True)
    splats, format = replace(splats, up=AXES.get(up, splats.up)), table.format_of(path)
    assert format
    assert splats.up is not None
    name = path.parent.name if path.name == table.SOG_INDEX else table.without_suffix(path.name)
    with stage(0.5, 1):
        object, frame = pointcloud.to_object(splats, name), FileFrame(splats.up, splats.origin)
    object.rotation_euler = Matrix(frame.world_from_file).to_euler()
    remember(object, format, frame)
    objects.link(context, object)
    objects.select_only(context, object)
