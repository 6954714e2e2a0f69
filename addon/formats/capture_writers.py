"""Writing cameras with real lenses as a COLMAP model or a transforms.json."""

import json
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..files import replacing
from ..splats import Bytes, Camera, Doubles
from ..splats.transform import quaternions_of
from .colmap import COUNT, POINT
from .lens import Lens
from .transforms_json import FLIP_Y_AND_Z

# COLMAP's number for a model, and transforms.json's names for the parameters that follow the pinhole's.
MODELS = {
    "PINHOLE": (1, ()),
    "OPENCV": (4, ("k1", "k2", "p1", "p2")),
    "OPENCV_FISHEYE": (5, ("k1", "k2", "k3", "k4")),
    "FULL_OPENCV": (6, ("k1", "k2", "p1", "p2", "k3")),
}


@dataclass(frozen=True, eq=False)
class Entry:
    photo: str  # relative: to the images folder in a COLMAP model, and to the file in a transforms.json
    mask: str | None
    lens: Lens
    camera_from_world: Doubles


def write_colmap(folder: Path, entries: Sequence[Entry], positions: Doubles, colours: Bytes, text: bool) -> list[Path]:
    """A model without observations. Returns its files."""
    lenses = {lens: number for number, lens in enumerate(dict.fromkeys(entry.lens for entry in entries), 1)}
    matrices = np.array([entry.camera_from_world for entry in entries])
    poses = np.hstack([quaternions_of(matrices[:, :3, :3]), matrices[:, :3, 3]]).tolist()
    images = [(index + 1, *poses[index], lenses[entry.lens], entry.photo) for index, entry in enumerate(entries)]
    points = np.zeros(len(positions), [*POINT.descr, ("track_length", "<u8")])
    points["id"], points["position"], points["colour"] = np.arange(len(points)) + 1, positions, colours
    contents = _as_text(lenses, images, points) if text else _as_binary(lenses, images, points)
    files = [folder / f"{stem}.{'txt' if text else 'bin'}" for stem in ("points3D", "cameras", "images")]
    for file, content in zip(files, contents, strict=True):
        with replacing(file) as stream:
            stream.write(content)
    return files


def _as_text(lenses: dict[Lens, int], images: list[tuple[Any, ...]], points: np.ndarray) -> list[bytes]:
    rows = zip(*(points[name].tolist() for name in ("id", "position", "colour")), strict=True)
    lines = (
        [_line(number, *position, *colour, 0) for number, position, colour in rows],
        [_line(number, lens.model, lens.width, lens.height, *lens.parameters) for lens, number in lenses.items()],
        [_line(*image) + b"\n" for image in images],
    )
    return [b"".join(part) for part in lines]


def _as_binary(lenses: dict[Lens, int], images: list[tuple[Any, ...]], points: np.ndarray) -> list[bytes]:
    cameras = (
        struct.pack("<IiQQ", number, MODELS[lens.model][0], lens.width, lens.height)
        + np.array(lens.parameters, "<f8").tobytes()
        for lens, number in lenses.items()
    )
    poses = (struct.pack("<I7dI", *pose) + _encoded(name) + b"\0" + COUNT.pack(0) for *pose, name in images)
    return [
        COUNT.pack(len(points)) + points.tobytes(),
        COUNT.pack(len(lenses)) + b"".join(cameras),
        COUNT.pack(len(images)) + b"".join(poses),
    ]


def _line(*values: object) -> bytes:
    return _encoded(" ".join(map(str, values)) + "\n")


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def write_json(path: Path, entries: Sequence[Entry], tests: Sequence[Entry], points_file: str | None) -> None:
    """By nerfstudio's conventions. The lenses are either all fisheyes or none."""
    everything = [*entries, *tests]
    lenses = [_lens_fields(entry.lens) for entry in everything]
    shared = lenses[0] if all(lens == lenses[0] for lens in lenses) else {}  # readers differ on which would win
    is_fisheye = entries[0].lens.model == "OPENCV_FISHEYE"
    document: dict[str, Any] = {"camera_model": "OPENCV_FISHEYE" if is_fisheye else "OPENCV", **shared}
    if is_fisheye:
        document["is_fisheye"] = True  # instant-ngp's word for it
    if points_file:
        document["ply_file_path"] = points_file
    if tests:
        for split, members in ("train", entries), ("val", tests), ("test", tests):
            document[f"{split}_filenames"] = [entry.photo for entry in members]
    document["frames"] = [
        {"file_path": entry.photo, "transform_matrix": (np.linalg.inv(entry.camera_from_world) @ FLIP_Y_AND_Z).tolist()}
        | ({"mask_path": entry.mask} if entry.mask else {})
        | ({} if shared else lens)
        for entry, lens in zip(everything, lenses, strict=True)
    ]
    with replacing(path) as stream:
        stream.write(json.dumps(document, indent=2).encode())


def write_transforms(path: Path, frames: Sequence[tuple[str, Camera]], points_file: str | None) -> None:
    """`write_json` for (photo, pinhole camera) pairs."""
    entries = [Entry(photo, None, Lens.of_pinhole(camera), camera.camera_from_world) for photo, camera in frames]
    write_json(path, entries, (), points_file)


def _lens_fields(lens: Lens) -> dict[str, float]:
    names = "fl_x", "fl_y", "cx", "cy", *MODELS[lens.model][1]
    return {"w": lens.width, "h": lens.height, **dict(zip(names, map(float, lens.parameters), strict=False))}
