"""The records of a COLMAP model's files, without the observations and tracks that make up most of their bulk.

pycolmap would hold all of those in memory, reads past the end of a file that is cut short, and cuts a name in a text
model at its first space. So it gets a checked copy with poses alone, and points are thinned as they are read.
"""

import mmap
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..splats import Bytes, Doubles
from .lens import LARGEST

COUNT = struct.Struct("<Q")
POSE_BYTES = 64  # id, quaternion, translation, camera id
OBSERVATION_BYTES = 24
TRACK_ENTRY_BYTES = 8
SHORTEST_CAMERA_BYTES = 40
POINT = np.dtype([("id", "<u8"), ("position", "<f8", 3), ("colour", "u1", 3), ("error", "<f8")])
# A line of observations holds numbers alone, so a name is one word or has something else in it.
POSE_LINE = re.compile(r"(\d+(?:[,\s]+[-+.\w]+){7}[,\s]+\d+)[,\s]++(\S+|(?![-+.,\deE\s]*$).+)")
CAMERA_LINE = re.compile(r"(\d+ \w+ \d+)(?:\.0*)?( \d+)(?:\.0*)?((?: [-+.\w]+)+)", re.ASCII)


def count_poses(images: Path) -> int:
    if images.suffix == ".txt":
        return sum(1 for _ in _text_poses(images))
    with _mapped(images) as data:
        return int(COUNT.unpack_from(data)[0])


def copy_poses(images: Path, folder: Path) -> list[str]:
    """Makes a model without points in `folder`. Each photo is named by its place in the list that is returned."""
    cameras = images.with_stem("cameras")
    if not images.stat().st_size:
        raise _damaged(images)
    if images.suffix == ".txt":
        lines = list(_text_poses(images))
        names = [name for _, name in lines]
        contents = {
            "cameras": "".join(_text_cameras(cameras)).encode(),
            "images": "".join(f"{pose} {index}\n\n" for index, (pose, _) in enumerate(lines)).encode(),
            "points3D": b"",
        }
    else:
        records = list(_binary_poses(images))
        names = [name for _, name in records]
        poses = b"".join(b"%b%d\0%b" % (pose, index, COUNT.pack(0)) for index, (pose, _) in enumerate(records))
        with _mapped(cameras) as data:
            if COUNT.unpack_from(data)[0] * SHORTEST_CAMERA_BYTES > len(data):
                raise _damaged(cameras)
            contents = {"cameras": data[:], "images": COUNT.pack(len(records)) + poses, "points3D": COUNT.pack(0)}
    for stem, content in contents.items():
        (folder / f"{stem}{images.suffix}").write_bytes(content)
    return names


def read_points(path: Path, most: int) -> tuple[Doubles, Bytes]:
    """Positions (n, 3) and colours (n, 3) from points3D, evenly thinned to at most `most`."""
    positions, colours = _text_points(path, most) if path.suffix == ".txt" else _binary_points(path, most)
    sound = (np.abs(positions) < LARGEST).all(1)
    return positions[sound], colours[sound]


def _damaged(path: Path) -> InputError:
    return InputError(f"{path}: is cut short or damaged; copy or export the model again")


@contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap]:
    try:
        with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
            yield data
    except (OverflowError, ValueError, struct.error) as error:
        raise _damaged(path) from error


def _binary_poses(path: Path) -> Iterator[tuple[bytes, str]]:
    with _mapped(path) as data:
        start = COUNT.size
        for _ in range(COUNT.unpack_from(data)[0]):
            name = start + POSE_BYTES
            end = data.find(b"\0", name)
            if end <= name:
                raise _damaged(path)
            yield data[start:name], data[name:end].decode(errors="surrogateescape")
            start = end + 1 + COUNT.size + OBSERVATION_BYTES * COUNT.unpack_from(data, end + 1)[0]
        if start != len(data):
            raise _damaged(path)


def _binary_points(path: Path, most: int) -> tuple[Doubles, Bytes]:
    kept = bytearray()
    with _mapped(path) as data:
        (count,), start, size = COUNT.unpack_from(data), COUNT.size, POINT.itemsize
        if count * (size + COUNT.size) > len(data):
            raise _damaged(path)
        stride = _stride(count, most)
        for index in range(count):
            if index % stride == 0:
                kept += data[start : start + size]
            start += size + COUNT.size + TRACK_ENTRY_BYTES * COUNT.unpack_from(data, start + size)[0]
        if start != len(data):
            raise _damaged(path)
    points = np.frombuffer(kept, POINT)
    return points["position"], points["colour"]


def _stride(count: int, most: int) -> int:
    return max(1, -(-count // most))


def _data_lines(path: Path, per_record: int = 1) -> Iterator[str]:
    """Lines that are neither blank nor comments. A file that stops mid-line, short of its stated count, is refused."""
    stated, count, raw = 0, 0, "\n"
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as stream:
        for raw in stream:
            line = raw.strip()
            if match := re.match(r"# Number of \w+: (\d{1,18})", line):
                stated = int(match[1])
            elif not line.startswith("#"):
                count += 1
                if line:
                    yield line
    if count <= per_record * (stated - 1) and not raw.endswith("\n"):
        raise _damaged(path)


def _text_cameras(path: Path) -> Iterator[str]:
    """Scripts put commas between the fields and write sizes as 640.0, and pycolmap takes neither."""
    for line in _data_lines(path):
        match = CAMERA_LINE.fullmatch(" ".join(field.removesuffix(",") for field in line.split()))
        if not match:
            raise InputError(f"{path}: expected ID MODEL WIDTH HEIGHT PARAMETERS, but found {line[:80]!r}")
        yield "".join(match.groups()) + "\n"


def _text_poses(path: Path) -> Iterator[tuple[str, str]]:
    after_pose = False
    for line in _data_lines(path, per_record=2):
        match = POSE_LINE.fullmatch(line)
        if match:
            yield " ".join(match[1].replace(",", " ").split()), match[2]
        elif not after_pose or re.search(r"[^-+.,\deE\s]", line):
            raise InputError(f"{path}: expected ID QW QX QY QZ TX TY TZ CAMERA NAME, but found {line[:80]!r}")
        after_pose = bool(match)


def _text_points(path: Path, most: int) -> tuple[Doubles, Bytes]:
    count = sum(1 for _ in _data_lines(path))
    lines = islice(_data_lines(path), 0, None, _stride(count, most))
    try:
        values = np.loadtxt(lines, usecols=range(1, 7), ndmin=2) if count else np.empty((0, 6))
    except ValueError as error:
        raise InputError(f"{path}: is damaged: {error}") from error
    return values[:, :3], np.nan_to_num(values[:, 3:]).clip(0, 255).astype(np.uint8)
