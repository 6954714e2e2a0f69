"""The cameras as they stand in Blender, told as changes to a capture, in a JSON file for the worker.

What the user has not touched is left out, so it reaches training without passing through Blender's float32.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..errors import InputError
from ..files import replacing
from ..splats import Camera, Doubles
from .survey import camera_from_json

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Change:
    """An imported camera that was edited."""

    name: str
    camera: Camera
    moved: bool  # whether the camera's pose counts
    refocused: bool  # whether its focal length and principal point count


@dataclass(frozen=True)
class Distortion:
    """The lens of a clip in Blender's tracker."""

    model: Literal["POLYNOMIAL", "DIVISION", "NUKE", "BROWN"]
    focal: tuple[float, float]  # in the picture's widths and heights, as is the centre, which is from the top left
    centre: tuple[float, float]
    radial: tuple[float, ...]  # k1, k2 and so on
    tangential: tuple[float, float]  # p1 and p2


@dataclass(frozen=True, eq=False)
class Addition:
    """A picture that no imported camera accounts for."""

    path: str  # absolute
    frame: int | None  # from 0, if the path is a video's
    camera: Camera  # of the whole picture, without its distortion
    distortion: Distortion | None = None


@dataclass(frozen=True, eq=False)
class Lineup:
    """In the capture's own coordinates."""

    removed: list[str] = field(default_factory=list)
    changed: list[Change] = field(default_factory=list)
    added: list[Addition] = field(default_factory=list)
    added_seeds: Doubles = field(default_factory=lambda: np.empty((0, 3)))
    seed_motion: Doubles | None = None  # (4, 4): where the capture's own seed points were moved to
    notes: list[str] = field(default_factory=list)

    @property
    def is_untouched(self) -> bool:
        return not (self.removed or self.changed or self.added or self.notes) and self.seed_motion is None


def write_lineup(path: Path, lineup: Lineup) -> None:
    text = json.dumps({"version": FORMAT_VERSION, **asdict(lineup)}, default=lambda array: array.tolist())
    with replacing(path) as stream:
        stream.write(text.encode())


def read_lineup(path: Path) -> Lineup:
    try:
        values = json.loads(path.read_bytes())
        if values["version"] > FORMAT_VERSION:
            raise InputError(f"{path}: was written by a newer Splatsmith")
        return Lineup(
            removed=values["removed"],
            changed=[
                Change(**change | {"camera": camera_from_json(**change["camera"])}) for change in values["changed"]
            ],
            added=[_addition(**addition) for addition in values["added"]],
            added_seeds=np.array(values["added_seeds"], np.float64).reshape(-1, 3),
            seed_motion=values["seed_motion"] and np.array(values["seed_motion"]),
            notes=values["notes"],
        )
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: is damaged: {error}") from error


def _addition(path: str, frame: int | None, camera: dict[str, Any], distortion: dict[str, Any] | None) -> Addition:
    if distortion is None:
        return Addition(path, frame, camera_from_json(**camera))
    numbers = {name: tuple(value) for name, value in distortion.items() if name != "model"}
    return Addition(path, frame, camera_from_json(**camera), Distortion(distortion["model"], **numbers))
