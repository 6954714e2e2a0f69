"""What a capture is, once read."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..splats import Bytes, Camera, Doubles

HOLDOUT_STRIDE = 8


@dataclass(frozen=True, eq=False)
class View:
    """A photo and the pinhole camera that sees it once its lens distortion is removed."""

    name: str  # the photo's relative path, with forward slashes: its identity
    photo: Path
    camera: Camera


@dataclass(frozen=True, eq=False)
class Capture:
    source: Path  # the model folder or JSON file that was read
    views: tuple[View, ...]  # sorted by name
    seed_positions: Doubles  # (n, 3); n may be 0
    seed_colours: Bytes  # (n, 3)
    notes: tuple[str, ...] = ()  # what the user should know, such as photos that are missing

    @cached_property
    def camera_positions(self) -> Doubles:
        return np.array([view.camera.position for view in self.views])

    @property
    def extent(self) -> float:
        """The scene's size as the paper takes it: a little more than the cameras' radius."""
        return 1.1 * float(np.linalg.norm(self.camera_positions - self.camera_positions.mean(0), axis=1).max())

    @property
    def origin(self) -> Doubles:
        """What to subtract from coordinates so that float32 holds them: zero, unless the scene is far from zero."""
        centre: Doubles = self.camera_positions.mean(0)
        return centre if np.abs(centre).max() > 100 * self.extent else np.zeros(3)

    def split(self, holdout: bool) -> tuple[list[View], list[View]]:
        """The views to train on and the views to score on."""
        held_out = list(self.views[::HOLDOUT_STRIDE]) if holdout else []
        names = {view.name for view in held_out}
        return [view for view in self.views if view.name not in names], held_out
