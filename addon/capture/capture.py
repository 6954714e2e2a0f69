"""What a capture is, once read."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..splats import Bytes, Camera, Doubles
from .upright import estimate_up
from .warps import Warp

HOLDOUT_STRIDE = 8


@dataclass(frozen=True, eq=False)
class View:
    """A photo and the pinhole camera that sees it once its lens distortion is removed."""

    name: str  # its identity: the photo's relative path with forward slashes, then "#front" and so on if 360°
    photo: Path
    camera: Camera
    mask: Path | None = None  # black where the photo is to be ignored
    warp: Warp | None = None  # None where the photo is already that camera's picture
    orientation: int = 1  # the photo's EXIF orientation
    solved_upright: bool = False  # the camera sees the photo with that orientation applied, not as it is stored


@dataclass(frozen=True, eq=False)
class Capture:
    source: Path  # the model folder or JSON file that was read
    views: tuple[View, ...]  # sorted by name
    seed_positions: Doubles  # (n, 3); n may be 0
    seed_colours: Bytes  # (n, 3)
    notes: tuple[str, ...] = ()  # what the user should know, such as photos that are missing
    test_views: tuple[View, ...] = ()  # the set's own views for scoring; not among `views`
    unplaced: tuple[str, ...] = ()  # photos beside the others that have no pose
    seed_file: Path | None = None  # the PLY that the seed points came from, if any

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

    @cached_property
    def up(self) -> Doubles:
        """The world's up direction, as a unit vector."""
        rotations = np.array([view.camera.camera_from_world[:3, :3] for view in self.views])
        orientations = [1 if view.solved_upright else view.orientation for view in self.views]
        return estimate_up(rotations, orientations, z_up_by_custom=self.source.suffix.lower() == ".json")

    def split(self, holdout: bool) -> tuple[list[View], list[View]]:
        """The views to train on and the views to score on."""
        if not holdout or self.test_views:
            return list(self.views), list(self.test_views) if holdout else []
        held_out = set(list(dict.fromkeys(view.photo for view in self.views))[::HOLDOUT_STRIDE])
        return (
            [view for view in self.views if view.photo not in held_out],
            [view for view in self.views if view.photo in held_out],
        )
