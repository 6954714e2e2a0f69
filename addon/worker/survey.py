"""The survey job: a capture's cameras and seed points, for Blender to show."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from ..capture import View
from ..capture.assessment import assess
from ..capture.photo_files import read_header
from ..capture.video import is_video
from ..formats.survey import Backdrop, Shot, Survey, write_survey
from ..jobs.jobs import SurveyJob
from ..jobs.reporter import Reporter
from .capture_input import open_capture

MOST_POINTS_SHOWN = 200_000  # training reads the capture again, and starts from all of its points
FIT_PLACES = (np.arange(16) + 0.5) / 16  # along each side of a picture


def survey(job: SurveyJob, reporter: Reporter) -> dict[str, Any]:
    capture = open_capture(Path(job.capture), reporter, Path(job.workspaces) if job.workspaces else None)
    reporter.stage("Checking the photos")
    assessment = assess(capture, job.max_size)
    origin, stride = capture.origin, 1 + len(capture.seed_positions) // MOST_POINTS_SHOWN
    views_of = Counter(view.photo for view in capture.views)
    shots = [
        Shot(view.name, _backdrop(view) if views_of[view.photo] == 1 else None, view.camera.relative_to(origin))
        for view in capture.views
    ]
    write_survey(
        Path(job.output),
        Survey(
            source=str(capture.source),
            shots=shots,
            seed_positions=capture.seed_positions[::stride] - origin,
            seed_colours=capture.seed_colours[::stride],
            origin=origin,
            up=capture.up,
            extent=capture.extent,
            notes=list(capture.notes),
            from_video=is_video(Path(job.capture)),
            facts=assessment.facts,
            warnings=assessment.warnings,
        ),
    )
    return {"stopped": reporter.stopping}


def _backdrop(view: View) -> Backdrop:
    """Blender cannot bend a background, so a lens's warp is fitted by a stretch and a shift along each axis."""
    grid = np.array(np.meshgrid(FIT_PLACES, FIT_PLACES))
    in_photo = view.warp.places(2 * FIT_PLACES - 1, 2 * FIT_PLACES - 1) if view.warp else grid
    inside = ((in_photo >= 0) & (in_photo <= 1)).all(axis=0)
    if inside.sum() <= len(FIT_PLACES):  # so few may all lie on one line
        in_photo, inside = grid, np.ones_like(inside)
    (width, x), (height, y) = (np.polyfit(in_photo[axis][inside] - 0.5, grid[axis][inside], 1) for axis in (0, 1))
    orientation = view.orientation if view.solved_upright else 1
    return Backdrop(str(view.photo), read_header(view.photo)[0], orientation, (x, y), (width, height))
