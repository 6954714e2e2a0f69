"""The training job."""

from pathlib import Path
from typing import Any

from ..jobs.jobs import TrainJob
from ..jobs.reporter import Reporter
from .capture_input import open_capture
from .destination import Destination


def train(job: TrainJob, reporter: Reporter) -> dict[str, Any]:
    began = reporter.clock()
    destination = Destination(Path(job.output), job.checkpoint)
    destination.check(job.resume)
    capture = open_capture(Path(job.capture), reporter)
    for note in capture.notes:
        reporter.note(note)

    reporter.stage("Preparing the device")
    from .training_run import TrainingRun  # importing torch takes seconds, which bad input need not wait for

    result = TrainingRun(job, capture, destination, reporter).complete()
    return {**result, "seconds": reporter.clock() - began}
