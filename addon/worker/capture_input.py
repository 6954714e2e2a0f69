"""From whatever the user chose to a capture."""

from pathlib import Path

from ..capture import Capture, read_capture
from ..jobs.reporter import Reporter


def open_capture(path: Path, reporter: Reporter, workspaces: Path | None = None) -> Capture:
    reporter.stage("Reading the capture")
    return read_capture(path)
