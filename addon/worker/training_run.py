"""Drives a Trainer: progress, previews and checkpoints on the way, and the result at the end."""

import contextlib
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import scipy.spatial  # noqa: F401 (now, so that no job of a warm worker waits for it)

from ..capture import Capture
from ..errors import InputError
from ..files import clear_partials
from ..formats.snapshot import write_snapshot
from ..jobs.events import Figures, Snapshot
from ..jobs.jobs import TrainJob
from ..jobs.reporter import TRAINING_STAGE, Reporter, Stopped
from ..raster import open_device
from ..splats import Splats
from ..training import OutOfMemory, Trainer, draft_for_refining, refining
from ..training.budget import is_out_of_memory
from ..training.soundness import Diverged
from .destination import Destination
from .memory import peak_gpu_memory, peak_memory
from .rescue import write_result
from .run import JobFailed

FIGURES_SECONDS = 0.5
SNAPSHOT_SECONDS = 1.0
SNAPSHOT_SHARE = 0.025  # of the time, at most
SNAPSHOTS_KEPT = 3  # a client may still be reading an older one
MOST_SETBACKS = 5  # times that a run goes back to its checkpoint and tries again
MEMORY_ADVICE = "Lower the photo size or the most splats allowed"


@dataclass
class Chore:
    """Something done between steps, every `seconds`, or less often if it would take more than `share` of the time."""

    action: Callable[[], None]
    seconds: float
    share: float = math.inf
    due: float = -math.inf
    between_plans: bool = False


def warm_up() -> None:
    """Builds and tests the kernels before any job waits for them."""
    open_device().release_cache()


class TrainingRun:
    def __init__(
        self, job: TrainJob, capture: Capture, edited: Splats | None, destination: Destination, reporter: Reporter
    ) -> None:
        """`edited` is what to refine, if anything."""
        self.job, self.capture, self.destination, self.reporter = job, capture, destination, reporter
        self._edited = edited
        self.device = open_device(job.settings.device, reporter.note)
        self._snapshots: deque[Path] = deque()
        self._troubles: set[Callable[[], None]] = set()
        self._out_of_memory = False

    def complete(self) -> dict[str, Any]:
        try:
            self._prepare(self.job.resume)
            return self._complete()
        finally:  # a warm worker must not sit on the card's memory, which Blender needs
            self._drop_trainer()

    def _prepare(self, resume: bool) -> None:
        try:
            return self._make_trainer(resume)
        except Exception as error:
            if not is_out_of_memory(error):
                raise
        # Out here, since the error's traceback would hold on to the memory.
        raise JobFailed(f"Memory ran out before training could {'resume' if resume else 'begin'}. {MEMORY_ADVICE}")

    def _make_trainer(self, resume: bool) -> None:
        job, destination, reporter = self.job, self.destination, self.reporter
        if self._edited is not None:
            self.trainer = refining(self._edited, self._draft, self.capture, job.settings, self.device)
        else:
            self.trainer = Trainer(self.capture, job.settings, self.device)
        if not resume:
            if earlier := destination.set_checkpoint_aside():
                reporter.note(f"Starting afresh. The checkpoint of an earlier run is now {earlier}")
        elif destination.checkpoint.exists():
            self.trainer.load_checkpoint(destination.checkpoint)
            clear_partials(destination.unfinished(self.trainer.step))
        else:
            reporter.note("There is no checkpoint yet, so training starts from the beginning")
        reporter.stage(TRAINING_STAGE)
        self._saved_at = self._trained_until = reporter.clock()

    @cached_property
    def _draft(self) -> Splats:
        reporter, settings = self.reporter, self.job.settings
        for setback in range(MOST_SETBACKS + 1):
            reporter.stage("Finding what was cut away")
            try:
                return draft_for_refining(self.capture, settings, self.device, reporter.progress_or_stop, seed=setback)
            except Diverged as error:
                trouble = f"The draft that finds what was cut away went wrong: {error}"
            if setback < MOST_SETBACKS:
                reporter.note(f"{trouble}. Starting it again")
        raise JobFailed(f"{trouble}, {MOST_SETBACKS + 1} times. Try another device")

    def _drop_trainer(self) -> None:
        vars(self).pop("trainer", None)
        self.device.release_cache()

    def _complete(self) -> dict[str, Any]:
        began, checkpoint = self.reporter.clock(), self.destination.checkpoint
        splats = self._train_through_setbacks()
        trainer, reporter = self.trainer, self.reporter
        finished = trainer.step >= trainer.total_steps
        output = self.destination.output if finished else self.destination.unfinished(trainer.step)
        write_result(output, splats, self._save_checkpoint, self._trained_until - self._saved_at, reporter)
        score = None
        if finished:
            if self.job.settings.holdout:
                reporter.stage("Scoring held-out photos")
                score = trainer.evaluate()
            with contextlib.suppress(OSError):  # Windows, while a backup or a virus scanner has it open
                checkpoint.unlink()
        return {
            "output": str(output),
            "checkpoint": str(checkpoint) if not finished and checkpoint.exists() else None,
            "stopped": not finished,
            "out_of_memory": self._out_of_memory,
            "steps": trainer.step,
            "total_steps": trainer.total_steps,
            "splats": len(splats),
            "psnr": score.psnr if score else None,
            "ssim": score.ssim if score else None,
            "device": self.device.description,
            "peak_memory": peak_memory(),
            "peak_gpu_memory": peak_gpu_memory(),
            "training_seconds": self._trained_until - began,
        }

    def _train_through_setbacks(self) -> Splats:
        for setback in range(1, MOST_SETBACKS + 2):
            try:
                self._train()
                return self._wind_up()
            except Diverged as error:
                trouble = f"Training went wrong by step {self.trainer.step:,}: {error}"
            self.reporter.note(f"{trouble}. Going back to the last checkpoint")
            self._drop_trainer()
            self._prepare(resume=True)
            self.trainer.reshuffle(setback)
        trouble += f", {setback} times. Try another preset or device"
        if self.trainer.step == 0:
            raise JobFailed(trouble)
        self.reporter.note(trouble)
        return self._wind_up()

    def _train(self) -> None:
        trainer, reporter, self._out_of_memory = self.trainer, self.reporter, False
        interval = self.job.settings.checkpoint_seconds
        chores = [
            Chore(self._send_figures, FIGURES_SECONDS),
            # A run that is resumed from there makes the same plans, and so takes the very same steps.
            Chore(self._save_checkpoint, interval, due=reporter.clock() + interval, between_plans=True),
        ]
        if self.job.snapshots:
            chores.append(Chore(self._send_snapshot, SNAPSHOT_SECONDS, SNAPSHOT_SHARE))
        try:
            while trainer.step < trainer.total_steps and reporter.keep_going():
                trainer.advance()
                reporter.progress(trainer.step, trainer.total_steps)
                for chore in chores:
                    self._do_if_due(chore)
            if trainer.step:
                self._send_figures()  # this waits for the device, so the time taken includes its last steps
        except OutOfMemory:
            self._out_of_memory = True
            reporter.note(f"Memory ran out at step {trainer.step:,}. {MEMORY_ADVICE}.")
        self._trained_until = reporter.clock()

    def _wind_up(self) -> Splats:
        if self.trainer.step == 0 and not self._out_of_memory:
            raise Stopped
        self.reporter.stage("Saving")
        if self.trainer.step < self.trainer.total_steps:
            self._try(self._save_checkpoint)
        return replace(self.trainer.splats(), up=self.capture.up)

    def _do_if_due(self, chore: Chore) -> None:
        began, trainer = self.reporter.clock(), self.trainer
        is_between_plans = not trainer.stepper.steps_left and trainer.step < trainer.total_steps
        if began >= chore.due and (is_between_plans or not chore.between_plans):
            self._try(chore.action)
            now = self.reporter.clock()
            chore.due = now + max(chore.seconds, (now - began) / chore.share)

    def _try(self, action: Callable[[], None]) -> None:
        """A preview or checkpoint that finds the disk full is no reason to throw the training away."""
        try:
            action()
        except InputError as error:
            if action not in self._troubles:
                self._troubles.add(action)
                self.reporter.note(f"{error}. Put this right before training ends or is stopped")

    def _send_figures(self) -> None:
        figures = self.trainer.figures()
        self.reporter.send(Figures(self.trainer.step, figures.splats, figures.loss, figures.psnr))

    def _save_checkpoint(self) -> None:
        self.trainer.save_checkpoint(self.destination.checkpoint)
        self._saved_at = self.reporter.clock()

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
