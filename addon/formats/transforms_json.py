"""transforms.json, as nerfstudio, instant-ngp and the NeRF-synthetic sets write it."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..splats import Doubles
from ..splats.transform import nearest_orthogonal
from .lens import LARGEST, Lens

FLIP_Y_AND_Z = np.diag([1.0, -1.0, -1.0, 1.0])  # the file's cameras look down -Z with Y up; ours down +Z with Y down
DISTORTION = ("k1", "k2", "k3", "k4", "p1", "p2")  # in the order of nerfstudio's `distortion_params`
NUMBERS = ("w", "h", "fl_x", "fl_y", "cx", "cy", "camera_angle_x", "camera_angle_y", *DISTORTION, "k5", "k6")
PLAIN_MODELS = ("SIMPLE_PINHOLE", "PINHOLE", "SIMPLE_RADIAL", "RADIAL", "OPENCV", "FULL_OPENCV")
FISHEYE_MODELS = ("OPENCV_FISHEYE", "SIMPLE_RADIAL_FISHEYE", "RADIAL_FISHEYE")


@dataclass(frozen=True, eq=False)
class Frame:
    file_path: str
    mask_path: str | None
    camera_from_world: Doubles
    model: str
    numbers: Mapping[str, float]  # those of NUMBERS that the file gives

    def lens(self, photo_size: tuple[int, int]) -> Lens:
        """The lens, with the photo's size standing in where the file gives none."""
        given = self.numbers
        width, height = round(given.get("w", photo_size[0])), round(given.get("h", photo_size[1]))
        if self.model == "EQUIRECTANGULAR":
            return Lens(self.model, width, height, (width, height))
        focal = [
            given.get(f"fl_{axis}") or size / 2 / math.tan(given[f"camera_angle_{axis}"] / 2)
            for axis, size in (("x", width), ("y", height))
            if f"fl_{axis}" in given or f"camera_angle_{axis}" in given
        ]
        pinhole = (focal[0], focal[-1], given.get("cx", width / 2), given.get("cy", height / 2))
        k1, k2, k3, k4, p1, p2, k5, k6 = (given.get(key, 0.0) for key in (*DISTORTION, "k5", "k6"))
        if self.model in FISHEYE_MODELS:
            return Lens("OPENCV_FISHEYE", width, height, (*pinhole, k1, k2, k3, k4))
        if any(distortion := (k1, k2, p1, p2, k3, k4, k5, k6)):
            return Lens("FULL_OPENCV", width, height, pinhole + distortion)
        return Lens("PINHOLE", width, height, pinhole)


@dataclass(frozen=True)
class Transforms:
    """Poses and points are as stored: nerfstudio's `applied_transform` has already been applied to both."""

    frames: list[Frame]
    points_file: str | None
    splits: dict[str, list[str]]  # "train", "val" or "test" -> file paths, where the file lists them


def read_transforms(path: Path) -> Transforms:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid JSON: {error}") from error
    if not isinstance(document, dict) or not isinstance(document.get("frames"), list):
        raise InputError(f'{path}: is not a transforms file: it has no list of "frames"')
    shared, frames = _without_blanks(document), []
    for number, entry in enumerate(document["frames"], 1):
        try:
            frames.append(_frame(shared, _without_blanks(entry)))
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(f"{path}: frame {number}: {error}") from error
    lists = {split: shared.get(f"{split}_filenames") for split in ("train", "val", "test")}
    splits = {split: [str(name) for name in names] for split, names in lists.items() if isinstance(names, list)}
    return Transforms(frames, str(shared.get("ply_file_path", "")) or None, splits)


def _without_blanks(entry: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if value is not None and value != ""}


def _frame(shared: dict[str, Any], own: dict[str, Any]) -> Frame:
    """A frame's own values win over those at the top of the file."""
    if missing := [key for key in ("file_path", "transform_matrix") if key not in own]:
        raise ValueError(f"has no {missing[0]}")
    focal_keys = {"fl_x", "fl_y", "camera_angle_x", "camera_angle_y"}
    if focal_keys & own.keys():
        shared = {key: value for key, value in shared.items() if key not in focal_keys}
    entry = shared | own
    entry |= dict(zip(DISTORTION, entry.get("distortion_params", ()), strict=False))
    numbers = {key: _number(key, entry[key]) for key in NUMBERS if key in entry}
    model = "OPENCV_FISHEYE" if entry.get("is_fisheye") else str(entry.get("camera_model", "OPENCV")).strip().upper()
    if model not in (*PLAIN_MODELS, *FISHEYE_MODELS, "EQUIRECTANGULAR"):
        raise ValueError(f"camera_model {model} is not supported; import the COLMAP model instead")
    if model != "EQUIRECTANGULAR" and not focal_keys & numbers.keys():
        raise ValueError("has no focal length: neither fl_x nor camera_angle_x is given")
    if numbers.get("k4") and model in PLAIN_MODELS and model != "FULL_OPENCV":
        raise ValueError("k4 means different things to different programs; export again with k4 fixed at 0")
    mask = str(own.get("mask_path", "")) or None
    return Frame(str(own["file_path"]), mask, _camera_from_world(own["transform_matrix"]), model, numbers)


def _number(key: str, value: Any) -> float:
    try:
        number = float(value)
    except (OverflowError, TypeError, ValueError):
        number = math.nan
    lowest = {"w": 0.5, "h": 0.5, "fl_x": 0, "fl_y": 0}.get(key, -LARGEST)
    if not lowest < number < LARGEST:
        raise ValueError(f"{key} cannot be {value!r}")
    if key.startswith("camera_angle") and not 1 / LARGEST < number < math.pi:
        raise ValueError(f"{key} must be in radians, between 0 and pi, not {value!r}")
    return number


def _camera_from_world(rows: Any) -> Doubles:
    try:
        matrix = np.array(rows, np.float64).reshape(-1, 4)
    except (OverflowError, TypeError, ValueError):
        matrix = np.empty((0, 4))
    if len(matrix) not in (3, 4) or not (np.abs(matrix) < LARGEST).all():
        raise ValueError("transform_matrix is not four rows of four finite numbers")
    if not np.allclose(matrix[3:, :3], 0, atol=1e-4):
        raise ValueError("transform_matrix is transposed: the position belongs in the last column")
    axes = (matrix @ FLIP_Y_AND_Z)[:3, :3]
    if np.linalg.det(axes) <= 0:
        raise ValueError("transform_matrix is mirrored or flat, so it is no camera's pose")
    camera_from_world = np.eye(4)
    camera_from_world[:3, :3] = nearest_orthogonal(axes).T  # exporters leave a camera object's scale in
    camera_from_world[:3, 3] = -camera_from_world[:3, :3] @ matrix[:3, 3]
    return camera_from_world
