"""Inputs of any size, which nothing was tuned on."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from splatsmith.addon.formats.any_format import read_splats
from splatsmith.addon.splats import Bytes, Splats
from splatsmith.tests import synthetic

from .catalogue import Options

SKETCH = 48, 36  # the size at which a photo is ray-cast
POINTS_A_PHOTO = 500
PAN = 0.01  # of the picture's width, in a frame


def scenes(options: Options) -> Iterator[Splats]:
    """One of each count, or else the user's own: centred, with half of its splats within a unit."""
    if not options.ply:
        yield from map(shell, options.counts)
        return
    splats = read_splats(Path(options.ply))
    positions = splats.positions - np.median(splats.positions, axis=0)
    radius = np.median(np.linalg.norm(positions, axis=1))
    yield replace(splats, positions=positions / radius, scales=splats.scales / radius)


def shell(count: int) -> Splats:
    """A rough ball. As in training, more splats are smaller, and their sizes and opacities vary widely."""
    random = np.random.default_rng(0)
    directions, rotations = random.normal(size=(count, 3)), random.normal(size=(count, 4))
    arrays = (
        directions / np.linalg.norm(directions, axis=1, keepdims=True) * random.normal(1, 0.05, (count, 1)),
        np.exp(random.normal(0, 0.7, (count, 3))) * 2 / math.sqrt(count),
        rotations / np.linalg.norm(rotations, axis=1, keepdims=True),
        random.uniform(0.02, 1, count),
        random.standard_normal((count, 16, 3), np.float32) * 0.2,
    )
    return Splats(*(array.astype(np.float32) for array in arrays))


def write_capture(folder: Path, photos: int, width: int, height: int, points: int | None = None) -> Path:
    """A COLMAP model with a distorting lens. Its JPEGs have a grain, so that they cost what real ones do."""
    cameras, grain = synthetic.orbit(photos, (width, height)), Image.fromarray(_grain(width, height, 3))
    frames = [(f"{number:05}.jpg", camera) for number, camera in enumerate(cameras)]
    seeds = synthetic.seed_points(cameras, points or POINTS_A_PHOTO * photos)
    synthetic.write_colmap(folder / "sparse/0", frames, *seeds, radial=0.02)
    (folder / "images").mkdir()
    for (name, _), camera in zip(frames, synthetic.orbit(photos, SKETCH), strict=True):
        sketch = Image.fromarray(synthetic.photograph(camera)).resize(grain.size, Image.Resampling.BILINEAR)
        Image.blend(sketch, grain, 0.2).save(folder / "images" / name, quality=90)
    return folder


def write_video(path: Path, frames: int, width: int, height: int) -> Path:
    """A steady pan, in H.264."""
    import av

    width, height, step = width // 2 * 2, height // 2 * 2, math.ceil(PAN * width)
    wall = np.tile(_grain(width, height, 24) // 2 + _grain(width, height, 4) // 2, (1, 2, 1))
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "veryfast"}, width=width, height=height)
        assert isinstance(stream, av.VideoStream)
        for left in np.arange(frames) * step % width:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(wall[:, left : left + width].copy())))
        container.mux(stream.encode())
    return path


def _grain(width: int, height: int, pixels: int) -> Bytes:
    coarse = np.random.default_rng(0).integers(256, size=(2 + height // pixels, 2 + width // pixels, 3), dtype=np.uint8)
    return np.asarray(Image.fromarray(coarse).resize((width, height), Image.Resampling.BILINEAR))
