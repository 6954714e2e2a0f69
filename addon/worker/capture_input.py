"""From whatever the user chose to a capture, solving its poses if it has none."""

from dataclasses import replace
from pathlib import Path

from ..capture import Capture, read_capture
from ..capture.finding import has_model
from ..capture.solving import Report, Source, find_source, folder_for, solve, solved_notes
from ..jobs.reporter import Reporter
from ..jobs.runtime import home

READING_STAGE = "Reading the capture"


def open_capture(path: Path, reporter: Reporter, workspaces: Path | None = None) -> Capture:
    """Solved poses are kept in a folder under `workspaces`, and used again while the pictures are unchanged."""
    if source := unposed_source(path):
        return solve_capture(source, reporter, solved_folder(source, workspaces))
    reporter.stage(READING_STAGE)
    return read_capture(path)


def solve_capture(source: Source, reporter: Reporter, folder: Path) -> Capture:
    notes = solve(source, folder, _through(reporter))
    reporter.stage(READING_STAGE)
    capture = read_capture(folder)
    return replace(capture, notes=(*capture.notes, *notes))


def unposed_source(path: Path) -> Source | None:
    """The photos or the video, if they came with no poses. They may have been solved since."""
    return None if has_model(path) else find_source(path)


def is_solved(source: Source) -> bool:
    """Whether `open_capture` would find the poses ready, in their default place."""
    return solved_notes(solved_folder(source), source) is not None


def solved_folder(source: Source, workspaces: Path | None = None) -> Path:
    return folder_for(source, (workspaces or home() / "results" / "captures").absolute())


def _through(reporter: Reporter) -> Report:
    last = "", 0, 0

    def report(stage: str, done: int, total: int) -> None:
        nonlocal last
        if (stage, total) != (last[0], last[2]) or done < last[1]:  # a stage may come round again
            reporter.stage(stage)
        last = stage, done, total
        reporter.progress_or_stop(done, total)

    return report
