"""What holds for every format."""

import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from splatsmith.addon.errors import InputError
from splatsmith.addon.formats import values
from splatsmith.addon.formats.any_format import read_splats, write_splats
from splatsmith.addon.formats.axes import AXES, turned_up
from splatsmith.addon.formats.table import SUFFIXES, format_named, is_splat_file
from splatsmith.addon.splats.blocks import LONG_BLOCK_ROWS
from splatsmith.addon.splats.subsets import subset
from splatsmith.addon.splats.transform import standing, transformed
from splatsmith.tests.formats.comparing import assert_alike, matched
from splatsmith.tests.splats.scenes import random_splats

# The largest errors that a format's steps allow, in a scene of unit size. The others store floats.
PRECISIONS = {
    ".spz": {"positions": 2**-13, "log_scales": 1 / 32, "rotations": 3e-3, "opacities": 1 / 510, "harmonics": 1 / 16},
    ".splat": {"rotations": 1 / 64, "opacities": 1 / 510, "harmonics": 1 / 143},
}
REORDERED = (".splat", ".sog", ".compressed.ply")
OF_FLOATS_OR_FIXED_STEPS = [suffix for suffix in SUFFIXES if suffix not in (".sog", ".compressed.ply")]


def scene(count=40, degree=1, seed=0, **fields):
    splats = random_splats(count, degree, seed, **fields)
    return replace(splats, harmonics=splats.harmonics.clip(-0.95, 0.95))


def saved(folder, suffix, splats=None, **options):
    write_splats(folder / f"scene{suffix}", scene() if splats is None else splats, **options)
    return folder / f"scene{suffix}"


@pytest.mark.parametrize("suffix", OF_FLOATS_OR_FIXED_STEPS)
@settings(max_examples=12)
@given(count=st.integers(1, 200), degree=st.integers(0, 4), seed=st.integers(0, 2**32), antialiased=st.booleans())
def test_round_trip(tmp_path_factory, suffix, count, degree, seed, antialiased):
    splats, notes = scene(count, degree, seed, antialiased=antialiased), []
    path = saved(tmp_path_factory.getbasetemp(), suffix, splats, note=notes.append)
    read, kept = read_splats(path, pytest.fail), min(degree, format_named(path).sh_degree)
    expected = replace(splats, harmonics=splats.harmonics[:, : (kept + 1) ** 2])
    assert_alike(matched(read, splats) if suffix in REORDERED else read, expected, **PRECISIONS.get(suffix, {}))
    assert read.antialiased == (antialiased and suffix != ".splat")
    assert (read.up == AXES[format_named(path).up_axis]).all()
    assert ["lowered the SH degree" in text for text in notes] == [True] * (kept < degree)


@pytest.mark.parametrize("suffix", [".spz", ".glb", ".usdc"])
def test_several_blocks_keep_their_order(tmp_path, suffix):
    splats = scene(2 * LONG_BLOCK_ROWS + 5)
    assert_alike(read_splats(saved(tmp_path, suffix, splats)), splats, **PRECISIONS.get(suffix, {}))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("origin", [(3, -2, 1), (500_000.25, 5_400_000.5, 7)])
def test_an_origin_is_kept_or_reported(tmp_path, suffix, origin):
    splats, notes = scene(degree=0, origin=np.array(origin, float)), []
    read = read_splats(saved(tmp_path, suffix, splats, note=notes.append))
    reported = np.array(notes[0].split()[-3:], float) if notes else 0
    places = np.sort(read.positions + read.origin + reported, axis=0)
    assert places == pytest.approx(np.sort(splats.positions + splats.origin, axis=0), abs=2e-3, rel=0)
    assert bool(notes) == (suffix in (".spz", ".splat") and origin[0] > 1e4)


@pytest.mark.parametrize("suffix", sorted(set(SUFFIXES) - {".splat", ".gltf"}))
@pytest.mark.parametrize("name", ["Blüte 1.splat", "download", "scene.USDA"])
def test_the_signature_wins_over_the_name(tmp_path, suffix, name):
    expected = read_splats(path := saved(tmp_path, suffix))
    path = path.rename(tmp_path / name)
    assert is_splat_file(path)
    assert_alike(read := read_splats(path), expected)
    assert (read.up == expected.up).all()


def test_a_sog_folder_is_a_splat_file_and_captures_photos_and_videos_are_not(tmp_path):
    with zipfile.ZipFile(saved(tmp_path, ".sog")) as archive:
        archive.extractall(tmp_path / "unpacked")
    for path in tmp_path / "unpacked", tmp_path / "unpacked/meta.json":
        assert is_splat_file(path)
        assert len(read_splats(path)) == 40
    with zipfile.ZipFile(tmp_path / "photos.zip", "w") as archive:
        archive.writestr("IMG_1.webp", b"")
    others = {"a.mp4": b"\0\0\0\x18ftypmp42", "a.JPG": b"\xff\xd8\xff", "transforms.json": b"{}", "images.bin": b"\1"}
    for name, content in others.items():
        (tmp_path / name).write_bytes(content)
    assert not any(is_splat_file(tmp_path / name) for name in (*others, "photos.zip", ".", "missing"))
    assert is_splat_file(tmp_path / "missing.spz")
    with pytest.raises(InputError, match=r"a\.mp4: is not a splat file"):
        read_splats(tmp_path / "a.mp4")


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("damage", ["missing", "empty", "cut", "text"])
def test_a_file_that_cannot_be_used_is_named(tmp_path, suffix, damage):
    data = (path := saved(tmp_path, suffix)).read_bytes()
    path.write_bytes(
        {"cut": data[: len(data) // 2 + 1], "text": b"<html>Not found: 404.</html>    " * 9}.get(damage, b"")
    )
    if damage == "missing":
        path.unlink()
    with pytest.raises(InputError, match=rf"scene{suffix}: \w"):
        read_splats(path)


@pytest.mark.parametrize("suffix", [".ply", ".compressed.ply", ".spz", ".splat", ".glb", ".usdc"])
def test_too_many_splats_are_refused(tmp_path, suffix, monkeypatch):
    path = saved(tmp_path, suffix)
    monkeypatch.setattr(values, "MOST_SPLATS", 39)
    with pytest.raises(InputError, match="40 splats, and the limit is 39"):
        read_splats(path)


@pytest.mark.parametrize("suffix", [".splat", ".glb", ".usdc"])
def test_flawed_splats_are_dropped_or_clamped_and_counted(tmp_path, suffix):
    splats, notes = scene(degree=0), []
    splats.scales[0, 1], splats.scales[1, 0], splats.rotations[2], splats.scales[3, 2] = np.nan, np.inf, 0, -0.5
    read = read_splats(saved(tmp_path, suffix, splats), notes.append)
    assert "dropped 2 of 40" in notes[0]
    assert "in 2 of 40" in notes[1]
    assert read.scales.min() > 0
    assert np.linalg.norm(read.rotations, axis=1) == pytest.approx(1, abs=1e-6)


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    before = (path := saved(tmp_path, ".glb")).read_bytes()
    with pytest.raises(InputError, match="no splats"):
        write_splats(path, subset(scene(), slice(0)))
    with pytest.raises(InputError, match=r"a\.obj: the name must end in \.ply, .* or \.usdz"):
        write_splats(tmp_path / "a.obj", scene())
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


@pytest.mark.parametrize("was", [*AXES.values(), np.array([0.48, -0.8, 0.36])])
@pytest.mark.parametrize("up", AXES.values())
def test_a_scene_stands_the_same_in_any_axes(was, up):
    splats = scene(5, 2, up=was)
    before, after = (transformed(each, standing(each.up)) for each in (splats, turned_up(splats, up)))
    assert_alike(after, before)
    assert before.up == pytest.approx((0, 0, 1))


def test_a_splat_file_has_the_original_layout_with_the_largest_first(tmp_path):
    splats = scene(degree=0)
    rows = np.fromfile(saved(tmp_path, ".splat", splats), np.uint8).reshape(-1, 32)
    splats = subset(splats, np.argsort(-splats.scales.prod(1) * splats.opacities))
    assert (rows[:, :24].view("<f4") == np.hstack([splats.positions, splats.scales])).all()
    assert rows[:, 24:27] == pytest.approx(255 * (0.5 + 0.28209479 * splats.harmonics[:, 0]), abs=0.501)
    assert rows[:, 27] == pytest.approx(255 * splats.opacities, abs=0.501)
    assert rows[:, 28:] == pytest.approx(128 * splats.rotations + 128, abs=1)
