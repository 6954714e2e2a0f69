"""Export Capture."""

from pathlib import Path

import bpy

from ...formats.export_place import ExportPlace, Format
from ...formats.lineup import write_lineup
from ...jobs.client import Worker
from ...jobs.jobs import ExportCaptureJob
from ..background import state
from . import members, tree
from .lineup import lineup_of


def start_export(context: bpy.types.Context, path: Path, format: Format, overwrite: bool) -> state.Activity:
    chosen = members.current(context)
    assert chosen
    format = "TRANSFORMS" if path.suffix.lower() == ".json" else format
    ExportPlace.at(path, format).check(overwrite)
    source, lineup = tree.source(chosen.parent), lineup_of(context, chosen)

    activity = state.Activity("export", worker := Worker())
    activity.cleanup.callback(worker.close)
    write_lineup(file := activity.scratch() / "cameras.json", lineup)
    worker.submit(ExportCaptureJob(source, str(file), str(path), format, overwrite))
    return activity
