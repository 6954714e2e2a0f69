"""What a client can ask of the worker. Jobs are plain data, and their paths are absolute."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ..settings import TrainSettings, TurntableSettings


@dataclass(frozen=True)
class TrainJob:
    """Train a capture into a PLY. docs/command-line.md lists the keys of its result."""

    capture: str  # empty if the lineup holds all the cameras
    output: str
    settings: TrainSettings
    resume: bool = False
    snapshots: str | None = None  # a folder for the live preview's files; the client removes it
    refine: str | None = None  # a splat file in the capture's coordinates, to go on from in place of the seed points
    lineup: str | None = None  # a file of changes to the capture's cameras

    @property
    def checkpoint(self) -> Path:
        return Path(f"{Path(self.output)}.checkpoint")


@dataclass(frozen=True)
class SurveyJob:
    """Read a capture's cameras and seed points into a file that Blender can load. It needs no torch."""

    capture: str
    output: str
    workspaces: str | None = None  # a folder for the poses that have to be solved
    max_size: int = TrainSettings().max_size  # of the photos in training, which decides the memory needed


@dataclass(frozen=True)
class ExportCaptureJob:
    """Write a capture, with the changes to its cameras, for other programs. It needs no torch."""

    capture: str  # empty if the lineup holds all the cameras
    lineup: str
    output: str
    format: Literal["COLMAP", "COLMAP_TEXT", "TRANSFORMS"]
    overwrite: bool = False


@dataclass(frozen=True)
class RenderJob:
    """Render a splat file: a still, or a video of one turn around it."""

    scene: str
    output: str
    settings: TurntableSettings
    capture: str | None = None  # whose cameras say which way is up, and where to look from


@dataclass(frozen=True)
class DrawJob:
    """Draw one picture for Blender's render engine. The worker keeps the splats until a job names others."""

    layers: list[tuple[str, list[list[list[float]]]]]  # a snapshot, which never changes, and its matrices (n, 4, 4)
    camera: dict[str, Any]  # the fields of a Camera
    near: float
    depth_limit: str  # a .npy (height, width): splats behind it are hidden
    output: str  # a .npy (height, width, 5): colour, alpha and depth, premultiplied
    device: str


type Job = TrainJob | SurveyJob | ExportCaptureJob | RenderJob | DrawJob

# A job is done by `NAME(job, reporter) -> dict` in worker/NAME.py, which is imported only when it is needed.
JOB_NAMES: dict[type, str] = {
    TrainJob: "train",
    SurveyJob: "survey",
    ExportCaptureJob: "export_capture",
    RenderJob: "render",
    DrawJob: "draw",
}
