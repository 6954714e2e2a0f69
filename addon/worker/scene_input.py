"""From a capture and its cameras in Blender to the capture that they make together."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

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
    with TemporaryDirectory(prefix="frames-", dir=path.parent, ignore_cleanup_errors=True) as frames:
        yield edited(capture, read_lineup(path), Path(frames), reporter.progress_or_stop)
