"""The PLY reader and writer, beside moving the same bytes."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from splatsmith.addon.files import replacing
from splatsmith.addon.formats.ply import read_ply, write_ply

from .bench import Bench
from .generated import scenes


def write_raw(path: Path, data: bytes) -> None:
    with replacing(path) as stream:
        stream.write(data)


def ply(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "splats.ply")
        for splats in scenes(bench.options):
            size = f"{len(splats):,} splats"
            ours = bench.fastest(partial(write_ply, path, splats))
            floor = bench.fastest(partial(write_raw, path, path.read_bytes()))
            bench.add_gap("write_ply", size, ours, "write its bytes", floor)
            ours, floor = map(bench.fastest, (partial(read_ply, path), partial(np.fromfile, path, np.uint8)))
            bench.add_gap("read_ply", size, ours, "read its bytes", floor)
