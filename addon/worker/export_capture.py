"""The job that writes a capture for other programs."""

from pathlib import Path
from typing import Any

from ..capture.exporting import write_capture
from ..formats.export_place import ExportPlace
from ..jobs.jobs import ExportCaptureJob
from ..jobs.reporter import Reporter
from .scene_input import scene_capture


def export_capture(job: ExportCaptureJob, reporter: Reporter) -> dict[str, Any]:
    place = ExportPlace.at(Path(job.output), job.format)
    place.check(job.overwrite)
    with scene_capture(job.capture, job.lineup, reporter) as capture:
        reporter.stage("Copying photos")
        redrawn = write_capture(capture, place, reporter.progress_or_stop)
    for note in capture.notes:
        reporter.note(note)
    if redrawn:
        reporter.note(f"{redrawn:,} photos were saved anew, undistorted, since other programs could not use them")
    reporter.note(f"Exported {len(capture.views):,} cameras to {place.model}")
    return {"output": str(place.model), "stopped": False}
