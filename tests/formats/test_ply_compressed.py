import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.recfunctions import repack_fields
from plyfile import PlyData, PlyElement

from splatsmith.addon.errors import InputError
from splatsmith.addon.formats.ply import read_ply
from splatsmith.addon.formats.ply_compressed import write_compressed_ply
from splatsmith.addon.splats.blocks import LONG_BLOCK_ROWS
from splatsmith.tests.formats.reordered import assert_close, in_order, scattered, scenes, spoiled

PRECISION = {"position": 1.01 / 1023, "log_scale": 0.01, "degrees": 0.3, "opacity": 0.501 / 255, "colour": 1.01 / 255}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("compressed") / "scene.compressed.ply"


@settings(max_examples=40)
@given(splats=scenes(st.sampled_from([0, 1, 255, 256, 257]) | st.integers(0, 1000)))
def test_round_trip(path, splats):
    write_compressed_ply(path, splats)
    read = in_order(read_ply(path, pytest.fail))
    assert_close(read, splats, **PRECISION)
    np.testing.assert_allclose(read.harmonics[:, 1:], splats.harmonics[:, 1:16], rtol=0, atol=1.001 / 64)


def test_chunks_are_compact_and_keep_their_own_splats(path):
    splats = scattered(LONG_BLOCK_ROWS + 8192, 1)
    splats.harmonics[:] = splats.positions[:, None]
    write_compressed_ply(path, splats)
    chunks, read = PlyData.read(path)["chunk"], read_ply(path)
    volumes = np.prod([chunks[f"max_{axis}"] - chunks[f"min_{axis}"] for axis in "xyz"], axis=0)
    assert volumes.sum() < 1.5 * 2**3
    assert np.abs(read.harmonics - read.positions[:, None]).max() < 0.02


def test_layout_is_the_one_that_strict_readers_expect(path):
    splats = scattered(1, 1)
    splats.harmonics[0, 1:] = [[-9, 0, 1], [9, 0, 0], [0, 0, 0]]
    write_compressed_ply(path, splats)
    chunk, vertex, sh = PlyData.read(path, mmap=False)
    assert (chunk.name, vertex.name, sh.name) == ("chunk", "vertex", "sh")
    assert " ".join(chunk.data.dtype.names) == (
        "min_x min_y min_z max_x max_y max_z min_scale_x min_scale_y min_scale_z max_scale_x max_scale_y max_scale_z "
        "min_r min_g min_b max_r max_g max_b"
    )
    assert vertex.data.dtype == [(f"packed_{name}", "<u4") for name in ("position", "rotation", "scale", "color")]
    assert sh.data.tolist() == [(0, 255, 128, 128, 128, 128, 160, 128, 128)]


def test_flaws_do_not_spread_through_a_chunk(path):
    flawed, sound = spoiled()
    write_compressed_ply(path, flawed)
    assert_close(in_order(read_ply(path, pytest.fail)), sound, **PRECISION)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("chunk", lambda rows: rows[:1]),
        ("chunk", lambda rows: rows[["min_x", "max_x"]]),
        ("vertex", lambda rows: rows[["packed_position"]]),
        ("vertex", lambda rows: rows.astype([(name, "f4") for name in rows.dtype.names])),
        ("sh", lambda rows: rows[:1]),
        ("sh", lambda rows: rows.astype([(name, "i1") for name in rows.dtype.names])),
    ],
)
def test_tables_that_do_not_fit_are_refused(path, name, change):
    write_compressed_ply(path, scattered(300, 1))
    tables = {element.name: element.data for element in PlyData.read(path, mmap=False)}
    tables[name] = repack_fields(change(tables[name]))
    PlyData([PlyElement.describe(rows, name) for name, rows in tables.items()]).write(path)
    with pytest.raises(InputError, match=r"scene\.compressed\.ply: is a damaged"):
        read_ply(path)
