"""What a client can ask of the worker. Jobs are plain data, and their paths are absolute."""

from dataclasses import dataclass
from pathlib import Path

from ..settings import TrainSettings


@dataclass(frozen=True)
class TrainJob:
    """Train a capture into a PLY. docs/command-line.md lists the keys of its result."""

    capture: str
    output: str
    settings: TrainSettings
    resume: bool = False
    snapshots: str | None = None  # a folder for the live preview's files; the client removes it

    @property
    def checkpoint(self) -> Path:
        return Path(f"{Path(self.output)}.checkpoint")


@dataclass(frozen=True)
class SurveyJob:
    """Read a capture's cameras and seed points into a file that Blender can load. It needs no torch."""

    capture: str
    output: str


type Job = TrainJob | SurveyJob

# A job is done by `NAME(job, reporter) -> dict` in worker/NAME.py, which is imported only when it is needed.
JOB_NAMES: dict[type, str] = {
    TrainJob: "train",
    SurveyJob: "survey",
}
