"""What Blender shows of a capture, in an .npz, since Blender's process cannot read captures itself."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..files import replacing
from ..splats import Bytes, Camera, Doubles


@dataclass(frozen=True, eq=False)
class Backdrop:
    """A photo, placed behind its camera's picture."""

    path: str  # absolute
    stored_size: tuple[int, int]
    orientation: int  # the EXIF orientation that turns the stored pixels into the camera's picture
    # The rectangle where it best matches that picture, in fractions of the picture, from its top left.
    centre: tuple[float, float]
    span: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Shot:
    name: str  # the photo's relative path
    photo: Backdrop | None  # None where the camera sees only a part of it
    camera: Camera


@dataclass(frozen=True, eq=False)
class Survey:
    """Cameras and points are relative to `origin`."""

    source: str  # what to train
    shots: list[Shot]
    seed_positions: Doubles  # (n, 3)
    seed_colours: Bytes  # (n, 3)
    origin: Doubles
    up: Doubles
    extent: float
    notes: list[str]
    from_video: bool
    facts: dict[str, Any]  # those of an Assessment
    warnings: list[str]  # what will hurt training


def write_survey(path: Path, survey: Survey) -> None:
    values = asdict(survey)
    arrays = {name: values.pop(name) for name in list(values) if isinstance(values[name], np.ndarray)}
    text = json.dumps(values, default=lambda array: array.tolist())
    with replacing(path) as stream:
        np.savez(stream, allow_pickle=False, text=np.frombuffer(text.encode(), np.uint8), **arrays)


def read_survey(path: Path) -> Survey:
    with np.load(path, allow_pickle=False) as file:
        arrays = dict(file)
    values = json.loads(arrays.pop("text").tobytes())
    shots = [
        Shot(shot["name"], shot["photo"] and Backdrop(**shot["photo"]), camera_from_json(**shot["camera"]))
        for shot in values.pop("shots")
    ]
    return Survey(shots=shots, **values, **arrays)


def camera_from_json(focal: Any, principal_point: Any, camera_from_world: Any, **others: Any) -> Camera:
    return Camera(
        focal=tuple(focal),
        principal_point=tuple(principal_point),
        camera_from_world=np.array(camera_from_world),
        **others,
    )
