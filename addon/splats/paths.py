"""Where to put a camera."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .arrays import Doubles
from .camera import Camera
from .splats import Splats

USUAL_ELEVATION = np.radians(20)
STEEPEST = np.radians(89.9)  # straight up or down, a camera has no horizon to keep level
SUBJECT_SHARE = 0.9  # of the splats: the rest are strays and backdrop
MARGIN = 1.15
SAMPLE = 100_000


@dataclass(frozen=True, eq=False)
class Orbit:
    """A level circle of cameras that look at one point. Angles are in radians."""

    target: Doubles
    up: Doubles  # a unit vector
    distance: float
    elevation: float = USUAL_ELEVATION
    azimuth: float = 0.0  # where it starts, anticlockwise from above

    @classmethod
    def around(cls, splats: Splats, up: Doubles, field_of_view: float) -> Self:
        """Far enough to hold the bulk of the splats. There must be at least one."""
        chosen = slice(None, None, 1 + len(splats) // SAMPLE)
        positions = splats.positions[chosen].astype(np.float64)
        centre = np.quantile(positions, [(1 - SUBJECT_SHARE) / 2, (1 + SUBJECT_SHARE) / 2], axis=0).mean(0)
        reaches = np.linalg.norm(positions - centre, axis=1) + 2 * splats.scales[chosen].max(1)
        radius = np.quantile(reaches, SUBJECT_SHARE) or 1.0
        return cls(splats.origin + centre, up, float(MARGIN * radius / np.sin(field_of_view / 2)))

    @classmethod
    def among(cls, cameras: Sequence[Camera], up: Doubles, guess: Doubles) -> Self:
        """Around what the cameras look at, from where they typically stand. `guess` decides what they leave open."""
        eyes = np.array([camera.position for camera in cameras]) - guess
        sights = np.array([camera.camera_from_world[2, :3] for camera in cameras])
        target, ahead = meeting_point(eyes, sights, pull=1e-3)
        if ahead <= 0:  # they look outwards
            target = np.zeros(3)
        right, front, height = _level_axes(up) @ (eyes - target).T
        elevation = np.median(np.arctan2(height, np.hypot(right, front)))
        distance = np.median(np.linalg.norm(eyes - target, axis=1)) or 1.0
        return cls(guess + target, up, float(distance), float(elevation), float(np.arctan2(right.mean(), front.mean())))

    def moved(self, azimuth: float = 0, elevation: float = 0, distance_factor: float = 1) -> Self:
        return replace(
            self,
            azimuth=self.azimuth + azimuth,
            elevation=self.elevation + elevation,
            distance=self.distance * distance_factor,
        )

    def camera_from_world(self, turns: float = 0) -> Doubles:
        """The pose (4, 4) after going so many times around."""
        azimuth, elevation = self.azimuth + 2 * np.pi * turns, np.clip(self.elevation, -STEEPEST, STEEPEST)
        level = np.cos(elevation)
        outwards = np.array([level * np.sin(azimuth), level * np.cos(azimuth), np.sin(elevation)]) @ _level_axes(
            self.up
        )
        return look_at(self.target + self.distance * outwards, self.target, self.up)


def meeting_point(eyes: Doubles, sights: Doubles, pull: float = 0.0) -> tuple[Doubles, float]:
    """The point closest to the lines of sight (n, 3), drawn to zero by `pull`; and how far ahead it typically is."""
    across = np.eye(3) - sights[:, :, None] * sights[:, None, :]
    point = np.linalg.lstsq(across.mean(0) + pull * np.eye(3), (across @ eyes[..., None]).mean(0)[:, 0])[0]
    return np.asarray(point, np.float64), float(np.median(((point - eyes) * sights).sum(1)))


def look_at(eye: Doubles, target: Doubles, up: Doubles) -> Doubles:
    """The `camera_from_world` (4, 4) of a level camera."""
    forward = _unit(target - eye)
    right = _unit(np.cross(forward, up))
    pose = np.eye(4)
    pose[:3, :3] = right, np.cross(forward, right), forward
    pose[:3, 3] = -pose[:3, :3] @ eye
    return pose


def _level_axes(up: Doubles) -> Doubles:
    """Rows: right, front and up. With Z up the front is -Y, as in Blender."""
    hint = np.eye(3)[int(abs(up[0]) > 0.9)]
    right = _unit(hint - (hint @ up) * up)
    return np.array([right, np.cross(right, up), up])


def _unit(vector: Doubles) -> Doubles:
    return np.asarray(vector / np.linalg.norm(vector), np.float64)
