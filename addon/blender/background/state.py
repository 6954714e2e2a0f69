"""The job that is running and what came of the last one. None of it is in the .blend, so undo leaves it alone."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import bpy

from .. import objects

if TYPE_CHECKING:
    from ...jobs.client import Worker
    from ...jobs.events import Figures, Progress, Snapshot
    from ...jobs.installer import Installation

type Kind = Literal["import", "export", "train", "refine", "install"]


@dataclass(eq=False, repr=False)
class Activity:
    """A job, and all that has been heard of it."""

    kind: Kind
    task: Worker | Installation
    deliver: Callable[[dict[str, Any]], None] | None = None  # takes the result into the scene; None once it is unwanted
    then: Callable[[], Activity] | None = None  # starts the next job, once this one has delivered
    on_tick: Callable[[], None] | None = None  # called from the timer, while the result is wanted
    cleanup: ExitStack = field(default_factory=ExitStack)  # closed however the job ends
    capture_uid: int = 0
    stage: str = "Starting"
    progress: Progress | None = None
    figures: list[Figures] = field(default_factory=list)
    snapshot: Snapshot | None = None
    paused: bool = False
    stopping: bool = False

    @property
    def trains(self) -> bool:
        return self.kind in {"train", "refine"}

    def describe(self) -> str:
        """Such as "Training 40%, 03:05 left"."""
        if self.stopping:
            return "Stopping"
        text, progress = "Paused" if self.paused else self.stage, self.progress
        if progress and progress.total:
            text += f" {100 * progress.done // progress.total}%"
            if progress.seconds_left is not None and not self.paused:
                text += f", {clock(progress.seconds_left)} left"
        return text

    def stop(self) -> None:
        self.stopping = True
        self.task.stop()

    def scratch(self) -> Path:
        """A new folder that lasts as long as the job."""
        folder = tempfile.mkdtemp(dir=bpy.app.tempdir)
        self.cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)

    @property
    def capture(self) -> bpy.types.Object | None:
        """The parent of the job's capture, if it still exists. Look it up anew each time."""
        return objects.with_uid(self.capture_uid)


class Message(NamedTuple):
    kind: Kind
    text: str
    is_error: bool = False


running: Activity | None = None
messages: list[Message] = []  # from the running job, or the last one


def fail(kind: Kind, text: str) -> None:
    """The cause of a failure stands alone, without the notes that came before it."""
    messages[:] = [Message(kind, text, is_error=True)]


def clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds))).removeprefix("0:")
