"""The PLY reader and writer, beside moving the same bytes."""

import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from splatsmith.addon.files import replacing
from splatsmith.addon.formats.ply import read_ply, write_ply
from splatsmith.addon.splats import Splats

from .bench import Bench


def write_raw(path: Path, data: bytes) -> None:
    with replacing(path) as stream:
        stream.write(data)


def ply(bench: Bench) -> None:
    random, count = np.random.default_rng(0), bench.options.splats
    splats = Splats(*(random.random((count, *shape), np.float32) for shape in ((3,), (3,), (4,), (), (16, 3))))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "splats.ply"
        write_ply(path, splats)
        pairs: dict[str, tuple[Callable[[], object], ...]] = {
            "read": (partial(read_ply, path), partial(np.fromfile, path, np.uint8)),
            "write": (partial(write_ply, path, splats), partial(write_raw, path, path.read_bytes())),
        }
        for name, jobs in pairs.items():
            seconds, raw = (min(timeit.repeat(job, number=1, repeat=3)) for job in jobs)
            bench.results.add("ply", name, splats=count, seconds=seconds, raw_seconds=raw, ratio=seconds / raw)
