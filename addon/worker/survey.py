"""The survey job: a capture's cameras and seed points, for Blender to show."""

from collections import Counter
from pathlib import Path
from typing import Any

from ..capture import read_capture
from ..formats.survey import Shot, Survey, write_survey
from ..jobs.jobs import SurveyJob
from ..jobs.reporter import Reporter

MOST_POINTS_SHOWN = 200_000  # training reads the capture again, and starts from all of its points


def survey(job: SurveyJob, reporter: Reporter) -> dict[str, Any]:
    reporter.stage("Reading cameras")
    capture = read_capture(Path(job.capture))
    origin, stride = capture.origin, 1 + len(capture.seed_positions) // MOST_POINTS_SHOWN
    views_of = Counter(view.photo for view in capture.views)
    shots = [
        Shot(
            view.name,
            photo=str(view.photo) if views_of[view.photo] == 1 else None,
            orientation=view.orientation if view.solved_upright else 1,
            camera=view.camera.relative_to(origin),
        )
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
        ),
    )
    return {"stopped": reporter.stopping}
