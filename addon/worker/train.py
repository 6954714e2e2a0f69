"""The training job."""

from pathlib import Path
from typing import Any

from ..jobs.jobs import TrainJob
from ..jobs.reporter import Reporter
from .destination import Destination
from .scene_input import scene_capture


def train(job: TrainJob, reporter: Reporter) -> dict[str, Any]:
    began = reporter.clock()
    destination = Destination(Path(job.output), job.checkpoint)
    with destination.taken(job.resume), scene_capture(job.capture, job.lineup, reporter) as capture:
        destination.check_against(capture)
        for note in capture.notes:
            reporter.note(note)

        reporter.stage("Preparing the device")
        from .training_run import TrainingRun  # importing torch takes seconds, which bad input need not wait for

        result = TrainingRun(job, capture, destination, reporter).complete()
    return {**result, "seconds": reporter.clock() - began}
