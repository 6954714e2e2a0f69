"""A small sound file for each reader of ours, and ways to damage one. scripts/fuzz.py uses them too."""

import gzip
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from plyfile import PlyData

from splatsmith.addon.formats import colmap
from splatsmith.addon.formats.any_format import read_splats, write_splats
from splatsmith.addon.formats.ply import read_points, write_points
from splatsmith.addon.formats.transforms_json import read_transforms
from splatsmith.tests import synthetic
from splatsmith.tests.splats.scenes import random_splats

TOKEN = re.compile(rb'"[^"\n]*"|-?\d[\d.e+-]*|[a-z_]{3,}')
ODD_TOKENS = b'0 -1 0.5 1e39 1e308 1e999 4294967296 99999999999999999999 nan null true "" "a" [] {} [[1]]'.split()
ODD_WORDS = [b"\0\0\0\0", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\x80\x7f", b"\0\0\0\x01"]
SPLAT_SUFFIXES = ".ply", ".compressed.ply", ".sog", ".spz", ".splat", ".glb", ".gltf", ".usda"


@dataclass(frozen=True)
class Specimen:
    path: Path
    read: Callable[[Path], list]  # gives the numbers that were read
    wrap: Callable[[bytes], bytes] = bytes  # for damage inside a container, which its checksum would otherwise stop

    def read_as(self, content):
        """Raises InputError, or else gives only finite numbers."""
        self.path.unlink(missing_ok=True)  # its last content may still be mapped
        self.path.write_bytes(self.wrap(content))
        assert all(np.isfinite(values).all() for values in self.read(self.path))


def damaged(content, random):
    """With a few of the changes that a bad copy, a wrong tool or a careless edit makes."""
    for _ in range(random.randint(1, 3)):
        start = random.randrange(len(content) + 1)
        tokens = list(TOKEN.finditer(content))
        match random.randrange(8):
            case 0:
                content = content[:start]
            case 1:
                content = content[:start] + content[random.randrange(len(content) + 1) :]
            case 2:
                content = content[:start] + random.randbytes(1) + content[start + 1 :]
            case 3:
                content = content[:start] + random.choice(ODD_WORDS) + content[start + 4 :]
            case _ if tokens:
                token, other = random.choice(tokens), random.choice([random.choice(tokens)[0], *ODD_TOKENS])
                content = content[: token.start()] + other + content[token.end() :]
    return content


def write_specimens(folder):
    """By name, each with its sound content."""
    splats = random_splats(3, 1, origin=np.array([1.0, 2, 3]), up=np.array([0.0, 0, 1]))
    specimens = {suffix[1:]: Specimen(folder / f"splats{suffix}", _splats) for suffix in SPLAT_SUFFIXES}
    for each in specimens.values():
        write_splats(each.path, splats)

    PlyData(PlyData.read(folder / "splats.ply", mmap=False).elements, text=True).write(folder / "text.ply")
    specimens["text-ply"] = Specimen(folder / "text.ply", _splats)
    (folder / "inner.spz").write_bytes(gzip.decompress((folder / "splats.spz").read_bytes()))
    specimens["inner-spz"] = Specimen(folder / "inner.spz", _splats, gzip.compress)
    with zipfile.ZipFile(folder / "splats.sog") as archive:
        archive.extractall(folder / "sog")
    specimens["meta.json"] = Specimen(folder / "sog/meta.json", _splats)
    write_points(folder / "points.ply", splats.positions, np.zeros((3, 3), np.uint8))
    specimens["points.ply"] = Specimen(folder / "points.ply", read_points)

    capture = synthetic.write_capture(folder / "capture", "transforms", photos=2, size=(8, 6), points=3)
    specimens["transforms.json"] = Specimen(capture / "transforms.json", _transforms)
    frames = [(f"{number}.jpg", camera) for number, camera in enumerate(synthetic.orbit(2))]
    for name in (stem + suffix for stem in ("cameras", "images", "points3D") for suffix in (".bin", ".txt")):
        synthetic.write_colmap(folder / name, frames, splats.positions, np.zeros((3, 3), int), text=".txt" in name)
        specimens[name] = Specimen(folder / name / name, _model)
    return {name: (each, each.path.read_bytes()) for name, each in specimens.items()}


def _splats(path):
    splats = read_splats(path)
    return [splats.positions, splats.scales, splats.rotations, splats.opacities, splats.harmonics, splats.origin]


def _transforms(path):
    frames = read_transforms(path).frames
    return [values for frame in frames for values in (frame.camera_from_world, frame.lens((8, 6)).parameters)]


def _model(path):
    """Our part of reading one. pycolmap then gets the copy, in a process of its own."""
    (copy := path.with_name("copy")).mkdir(exist_ok=True)
    colmap.count_poses(path.with_stem("images"))
    colmap.copy_poses(path.with_stem("images"), copy)
    return colmap.read_points(path.with_stem("points3D"), most=2)
