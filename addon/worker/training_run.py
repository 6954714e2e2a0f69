"""Drives a Trainer: progress, previews and checkpoints on the way, and the result at the end."""

import contextlib
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..capture import Capture
from ..errors import InputError
from ..formats.ply import write_ply
from ..formats.snapshot import write_snapshot
from ..formats.table import read_splats
from ..jobs.events import Figures, Snapshot
from ..jobs.jobs import TrainJob
from ..jobs.reporter import TRAINING_STAGE, Reporter, Stopped
from ..raster import open_device
from ..training import OutOfMemory, Trainer, refining
from .destination import Destination
from .memory import peak_gpu_memory, peak_memory

FIGURES_SECONDS = 0.5
SNAPSHOT_SECONDS = 1.0
SNAPSHOT_SHARE = 0.025  # of the time, at most
SNAPSHOTS_KEPT = 3  # a client may still be reading an older one


@dataclass
class Chore:
    """Something done between steps, every `seconds`, or less often if it would take more than `share` of the time."""

    action: Callable[[], None]
    seconds: float
    share: float = math.inf
    due: float = -math.inf


def warm_up() -> None:
    """Builds and tests the kernels before any job waits for them."""
    open_device().release_cache()


class TrainingRun:
    def __init__(self, job: TrainJob, capture: Capture, destination: Destination, reporter: Reporter) -> None:
        self.job, self.destination, self.reporter = job, destination, reporter
        edited = read_splats(Path(job.refine), reporter.note) if job.refine else None
        self.device = open_device(job.settings.device, reporter.note)
        if edited is None:
            self.trainer = Trainer(capture, job.settings, self.device)
        else:
            reporter.stage("Finding what was cut away")
            self.trainer = refining(edited, capture, job.settings, self.device, reporter.progress_or_stop)
        if job.resume:
            self.trainer.load_checkpoint(destination.checkpoint)
        elif earlier := destination.set_checkpoint_aside():
            reporter.note(f"Starting afresh. The checkpoint of an earlier run is now {earlier}")
        self._snapshots: deque[Path] = deque()
        self._troubles: set[Callable[[], None]] = set()

    def complete(self) -> dict[str, Any]:
        try:
            return self._complete()
        finally:  # a warm worker must not sit on the card's memory, which Blender needs
            del self.trainer
            self.device.release_cache()

    def _complete(self) -> dict[str, Any]:
        trainer, reporter = self.trainer, self.reporter
        reporter.stage(TRAINING_STAGE)
        began, out_of_memory = reporter.clock(), False
        try:
            self._train()
        except OutOfMemory:
            out_of_memory = True
            reporter.note(f"Memory ran out at step {trainer.step:,}. Lower the photo size or the most splats allowed.")
        training_seconds = reporter.clock() - began
        finished = trainer.step >= trainer.total_steps
        if trainer.step == 0 and not out_of_memory:
            raise Stopped

        reporter.stage("Saving")
        if not finished:
            self._try(self._save_checkpoint)
        splats = replace(trainer.splats(), up=trainer.capture.up)
        output = self.destination.output if finished else self.destination.unfinished(trainer.step)
        write_ply(output, splats)
        score = None
        if finished:
            self.destination.checkpoint.unlink(missing_ok=True)
            if self.job.settings.holdout:
                reporter.stage("Scoring held-out photos")
                score = trainer.evaluate()
        return {
            "output": str(output),
            "checkpoint": str(self.destination.checkpoint) if self.destination.checkpoint.exists() else None,
            "stopped": not finished,
            "out_of_memory": out_of_memory,
            "steps": trainer.step,
            "total_steps": trainer.total_steps,
            "splats": len(splats),
            "psnr": score.psnr if score else None,
            "ssim": score.ssim if score else None,
            "device": self.device.description,
            "peak_memory": peak_memory(),
            "peak_gpu_memory": peak_gpu_memory(),
            "training_seconds": training_seconds,
        }

    def _train(self) -> None:
        trainer, reporter = self.trainer, self.reporter
        interval = self.job.settings.checkpoint_seconds
        chores = [
            Chore(self._send_figures, FIGURES_SECONDS),
            Chore(self._save_checkpoint, interval, due=reporter.clock() + interval),
        ]
        if self.job.snapshots:
            chores.append(Chore(self._send_snapshot, SNAPSHOT_SECONDS, SNAPSHOT_SHARE))

        while trainer.step < trainer.total_steps and reporter.keep_going():
            trainer.advance()
            reporter.progress(trainer.step, trainer.total_steps)
            for chore in chores:
                if (began := reporter.clock()) >= chore.due:
                    self._try(chore.action)
                    now = reporter.clock()
                    chore.due = now + max(chore.seconds, (now - began) / chore.share)
        if trainer.step:
            self._send_figures()  # this waits for the device, so the time taken includes its last steps

    def _try(self, action: Callable[[], None]) -> None:
        """A preview or checkpoint that finds the disk full is no reason to throw the training away."""
        try:
            action()
        except InputError as error:
            if action not in self._troubles:
                self._troubles.add(action)
                self.reporter.note(str(error))

    def _send_figures(self) -> None:
        figures = self.trainer.figures()
        self.reporter.send(Figures(self.trainer.step, figures.splats, figures.loss, figures.psnr))

    def _save_checkpoint(self) -> None:
        self.trainer.save_checkpoint(self.destination.checkpoint)

    def _send_snapshot(self) -> None:
        assert self.job.snapshots
        path = Path(self.job.snapshots, f"snapshot-{self.trainer.step:07}.npz")
        write_snapshot(path, self.trainer.splats())
        self.reporter.send(Snapshot(str(path), self.trainer.step))
        self._snapshots.append(path)
        with contextlib.suppress(PermissionError):  # Windows, while the client has it open: next time, then
            while len(self._snapshots) > SNAPSHOTS_KEPT:
                self._snapshots[0].unlink(missing_ok=True)
                self._snapshots.popleft()
