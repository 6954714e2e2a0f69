import gzip
import struct
import tracemalloc
import zlib
from dataclasses import replace

import numpy as np
import pytest
import zstandard

from splatsmith.addon.errors import InputError
from splatsmith.addon.formats.axes import AXES
from splatsmith.addon.formats.spz import read_spz, write_spz
from splatsmith.addon.splats.transform import standing, transformed
from splatsmith.tests.formats.comparing import assert_alike
from splatsmith.tests.splats.scenes import random_splats

FIXED = b"".join(value.to_bytes(3, "little", signed=True) for value in (4096, -8192, 2048))
# xyzw = (0.6, 0, 0, -0.8): w is the largest, and so x takes the minus sign.
SMALLEST_THREE = struct.pack("<I", 3 << 30 | (512 | round(0.6 * 2**0.5 * 511)) << 20)


def spz(version=3, count=1, degree=1, extensions=b"", bits=12):
    """One splat, made by the specification."""
    arrays = [
        np.array([1, -2, 0.5], "<f2").tobytes() if version == 1 else FIXED,
        bytes([51]),
        bytes([255, 0, 128]),
        bytes([160, 144, 128]),
        bytes([51, 128, 128]) if version < 3 else SMALLEST_THREE,
        bytes(range(120, 120 + 3 * degree * (degree + 2))),
    ]
    start = struct.pack("<4sIIBBB", b"NGSP", version, count, degree, bits, 1 | 2 * bool(extensions))
    if version != 4:
        return gzip.compress(start + b"\0" + b"".join(arrays) + extensions)
    streams = [(zstandard.compress(array), len(array)) for array in arrays if array]
    sizes = b"".join(struct.pack("<QQ", len(packed), size) for packed, size in streams)
    header = start + struct.pack("<BI12x", len(streams), 32 + len(extensions))
    return header + extensions + sizes + b"".join(packed for packed, _ in streams)


def frame(number):
    """After an extension that nobody knows."""
    return struct.pack("<II3sIII", 0x12340001, 3, b"abc", 0xADBE0003, 4, number)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "scene.spz"


def read(path, data):
    path.write_bytes(data)
    return read_spz(path, pytest.fail)


@pytest.mark.parametrize("version", [1, 2, 3, 4])
@pytest.mark.parametrize("degree", [0, 1, 4])
def test_every_version(path, version, degree):
    splats = read(path, spz(version, degree=degree))
    assert (splats.positions.tolist(), splats.up.tolist(), splats.antialiased) == ([[1, -2, 0.5]], [0, 1, 0], True)
    assert splats.opacities == pytest.approx([0.2])
    assert np.log(splats.scales[0]) == pytest.approx([0, -1, -2], abs=1e-6)
    assert splats.rotations[0] == pytest.approx([0.8, -0.6, 0, 0], abs=5e-3)
    assert splats.harmonics[0, 0] == pytest.approx((np.array([1, 0, 128 / 255]) - 0.5) / 0.15)
    assert (128 * splats.harmonics[0, 1:].ravel()).tolist() == list(range(-8, -8 + 3 * degree * (degree + 2)))


@pytest.mark.parametrize("version", [3, 4])
@pytest.mark.parametrize(
    ("number", "right_front_up"),
    [
        (0, (1, -0.5, -2)),
        (6, (1, 0.5, 2)),
        (7, (-1, 0.5, -2)),
        (8, (1, 0.5, -2)),
        (12, (1, -2, 0.5)),
        (13, (-1, 2, -0.5)),
    ],
)
def test_the_stored_frame_is_honoured(path, version, number, right_front_up):
    splats = read(path, spz(version, extensions=frame(number)))
    assert transformed(splats, standing(splats.up)).positions[0] == pytest.approx(right_front_up)


@pytest.mark.parametrize("axis", ["y", "-y", "z", "-z"])
def test_another_up_is_stated_and_the_coordinates_stay(path, axis):
    splats = random_splats(5, 0, up=AXES[axis])
    write_spz(path, splats)
    found = read_spz(path)
    assert (found.up == splats.up).all()
    assert found.positions == pytest.approx(splats.positions, abs=2e-4)
    inflater = zlib.decompressobj(31)  # takes one member only, as other readers do
    data = inflater.decompress(path.read_bytes())
    assert (inflater.eof, inflater.unused_data, data[:8]) == (True, b"", b"NGSP\3\0\0\0")
    assert len(data) == 16 + 5 * 20 + (0 if axis == "y" else 12)


@pytest.mark.parametrize("size", [0.001, 2047.9999, 2048, 1e5])
def test_positions_never_wrap_and_suit_the_scenes_size(path, size):
    splats = transformed(random_splats(degree=0, size=1e-3), np.diag([size, size, size, 1]))
    splats.positions[:2] = [[size], [-size]]
    write_spz(path, splats)
    assert np.abs(read_spz(path).positions - splats.positions).max() <= size / 4096


def test_positions_that_the_bits_cannot_hold_are_refused(path):
    splats = random_splats(size=0.001)
    with pytest.raises(InputError, match="too coarse"):
        write_spz(path, replace(splats, positions=splats.positions + 1e6))
    assert not path.exists()


def test_values_out_of_range_are_clamped(path):
    splats = random_splats(2, 2)
    splats.harmonics[:], splats.scales[:] = [[[9]], [[-9]]], [[1e9], [0]]
    write_spz(path, splats)
    levels = np.full_like(splats.harmonics, [[[127 / 128]], [[-1]]])
    levels[:, 0] = [[0.5 / 0.15], [-0.5 / 0.15]]
    scales = np.exp(np.full((2, 3), [[255 / 16 - 10], [-10]]))
    expected = replace(splats, harmonics=levels, scales=scales)
    assert_alike(read_spz(path), expected, positions=1, rotations=0.01, opacities=0.01)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (spz(5), "unknown SPZ version 5"),
        (spz(4).replace(b"NGSP\4", b"NGSP\7"), "unknown SPZ version 7"),
        (spz(count=20_000_000), "claims 20,000,000"),
        (spz(4, count=20_000_000), "claims 20,000,000"),
        (spz(count=2), "cut short"),
        (spz(4, count=2), "do not hold the 2 splats"),
        (spz(4)[:-1], "cut short"),
        (spz(degree=5), "SH degree 5"),
        (spz(bits=200), "200 fractional bits"),
        (spz()[:-8] + bytes(8), "CRC"),
        (gzip.compress(b"ply\n"), "not an SPZ file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(path, data, cause):
    with pytest.raises(InputError, match=rf"scene\.spz: .*{cause}"):
        read(path, data)


def test_what_follows_the_splats_is_not_unpacked(path):
    data = spz(extensions=bytes(30 << 20))
    tracemalloc.start()
    try:
        assert len(read(path, data)) == 1
        assert tracemalloc.get_traced_memory()[1] < 5 << 20
    finally:
        tracemalloc.stop()
