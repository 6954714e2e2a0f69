"""The training job."""

from pathlib import Path
from typing import Any

from ..errors import InputError
from ..formats.any_format import read_splats
from ..jobs.jobs import TrainJob
from ..jobs.reporter import Reporter
from .destination import Destination
from .importing import importing_torch
from .scene_input import scene_capture


def train(job: TrainJob, reporter: Reporter) -> dict[str, Any]:
    began = reporter.clock()
    destination = Destination(Path(job.output), job.checkpoint)
    with destination.taken(job.resume), scene_capture(job.capture, job.lineup, reporter) as capture:
        destination.check_against(capture)
        for note in capture.notes:
            reporter.note(note)
        edited = read_splats(Path(job.refine), reporter.note) if job.refine else None
        if edited is not None and not len(edited):
            raise InputError(f"{job.refine}: holds no splats to refine")

        reporter.stage("Preparing the device")
        with importing_torch():
            from .training_run import TrainingRun

        result = TrainingRun(job, capture, edited, destination, reporter).complete()
    return {**result, "seconds": reporter.clock() - began}
