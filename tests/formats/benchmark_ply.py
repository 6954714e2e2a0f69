"""Times the PLY reader and writer against moving the same bytes: python -m splatsmith.tests.formats.benchmark_ply"""

import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np

from splatsmith.addon.files import replacing
from splatsmith.addon.formats.ply import read_ply, write_ply
from splatsmith.addon.splats import Splats


def write_raw(path, data):
    with replacing(path) as stream:
        stream.write(data)


def main(count):
    random = np.random.default_rng(0)
    splats = Splats(*(random.random((count, *shape), np.float32) for shape in ((3,), (3,), (4,), (), (16, 3))))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "splats.ply"
        write_ply(path, splats)
        for name, job in {
            "read_ply": partial(read_ply, path),
            "raw read": partial(np.fromfile, path, np.uint8),
            "write_ply": partial(write_ply, path, splats),
            "raw write": partial(write_raw, path, path.read_bytes()),
        }.items():
            print(f"{name:10} {min(timeit.repeat(job, number=1, repeat=3)):.2f} s for {count:,} splats")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2_000_000)
