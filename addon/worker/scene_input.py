"""From a capture and its cameras in Blender to the capture that they make together."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..capture import Capture
from ..capture.edits import edited, empty_capture
from ..formats.lineup import read_lineup
from ..jobs.reporter import Reporter
from .capture_input import open_capture


@contextmanager
def scene_capture(source: str, lineup: str | None, reporter: Reporter) -> Iterator[Capture]:
    """Frames that were taken from a video last as long as the block."""
    if lineup is None:
        yield open_capture(Path(source), reporter)
        return
    path = Path(lineup)
    capture = open_capture(Path(source), reporter) if source else empty_capture(path)
    reporter.stage("Reading the scene's cameras")
    frames = path.with_name(f"{path.name}.frames")  # always the same, so resuming clears what a killed run left
    try:
        yield edited(capture, read_lineup(path), frames, reporter.progress_or_stop)
    finally:
        shutil.rmtree(frames, ignore_errors=True)
