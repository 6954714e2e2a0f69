"""Export Splats."""

from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ...errors import InputError
from ...formats import any_format, table
from ...formats.axes import AXES
from ...formats.values import Note, assembled, mended
from ...splats import Splats
from ...splats.progress import counted, stage
from .. import pointcloud
from ..captures.tree import current_splat
from ..shown_splats import shown_by
from .frames import FileFrame, frame_for


def export_file(context: bpy.types.Context, path: Path, as_placed: bool, up: str, note: Note) -> int:
    """Returns how many splats it wrote."""
    with stage(0, 0.4):
        splats = _exported(context, path, as_placed, up, note)
    with stage(0.4, 1):
        any_format.write_splats(path, splats, note)
    return len(splats)


def _exported(context: bpy.types.Context, path: Path, as_placed: bool, up: str, note: Note) -> Splats:
    """The splats that the selection shows, or else the current splat's, in the file's coordinates."""
    format, depsgraph, current = table.format_named(path), context.evaluated_depsgraph_get(), current_splat(context)
    selected = list(context.view_layer.objects.selected)
    with stage(0, 0.6):
        shown = shown_by(selected, depsgraph) or shown_by([current] if current else [], depsgraph)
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
