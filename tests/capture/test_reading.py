import json
import shutil
import subprocess
import sys
import unicodedata
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from splatsmith.addon.capture import read_capture
from splatsmith.addon.capture.finding import find_model, find_photo_folder
from splatsmith.addon.errors import InputError
from splatsmith.addon.formats.capture_writers import write_transforms
from splatsmith.addon.formats.ply import write_points
from splatsmith.tests.synthetic import looking_at, orbit, write_capture, write_colmap


def named(cameras, pattern="{:03}.png"):
    return [(pattern.format(index), camera) for index, camera in enumerate(cameras)]


def edit_json(folder, **changes):
    document = json.loads((folder / "transforms.json").read_text()) | changes
    (folder / "transforms.json").write_text(json.dumps(document))
    return document


@pytest.mark.parametrize("kind", ["colmap", "colmap-text", "transforms"])
def test_every_kind_gives_the_same_capture_in_utm_and_is_left_untouched(tmp_path, kind):
    world = np.eye(4)
    world[:3, 3] = 500_000, 5_400_000, 300
    write_capture(tmp_path / "Größe 写真", kind, 9, world=world, name="left cam/写真 {}.JPG")
    before = sorted(tmp_path.rglob("*"))
    capture = read_capture(tmp_path / "Größe 写真")
    assert sorted(tmp_path.rglob("*")) == before
    assert (capture.notes, capture.up.tolist(), len(capture.seed_positions)) == ((), [0, 0, 1], 300)
    assert capture.views[3].name.removeprefix("images/") == "left cam/写真 3.JPG"
    for view, camera in zip(capture.views, orbit(9), strict=True):
        expected = camera.project(capture.seed_positions - world[:3, 3])
        np.testing.assert_allclose(view.camera.project(capture.seed_positions), expected, atol=1e-5)
    assert capture.split(False) == (list(capture.views), [])
    assert capture.split(True) == (list(capture.views[1:8]), list(capture.views[::8]))


def test_whatever_is_picked_leads_to_the_largest_model(tmp_path):
    write_capture(tmp_path, "transforms", 5)
    write_colmap(tmp_path / "sparse/0", named(orbit(2)))
    write_colmap(tmp_path / "sparse/1", named(orbit(4)))
    for junk in ".DS_Store", "._000.png", "Thumbs.db":
        (tmp_path / "images" / junk).write_text("junk")
    for picked in "", "sparse", "sparse/1", "sparse/1/points3D.bin", "images", "images/000.png":
        assert find_model(tmp_path / picked) == tmp_path / "sparse/1/images.bin"
    assert find_model(tmp_path / "transforms.json") == tmp_path / "transforms.json"
    assert read_capture(tmp_path).notes[0] == "4 of 5 photos placed"
    assert read_capture(tmp_path).unplaced == ("004.png",)
    assert "1 places more photos" in read_capture(tmp_path / "sparse/0").notes[1]


@pytest.mark.parametrize(
    ("model", "right", "wrong"),
    [
        ("sparse/0", "images", "images_2"),
        ("sparse/0", "images_4", "images_16"),
        ("sparse/0", "video frames", "masks"),
        ("colmap/sparse/0", "images", "masks"),
        ("dense/0/sparse", "dense/0/images", "images"),
        ("distorted/sparse/0", "input", "images"),
        ("dense/sparse", None, "images"),
        ("other/sparse/0", None, "images"),
    ],
)
def test_a_model_is_paired_with_its_own_photos(tmp_path, model, right, wrong):
    (tmp_path / model).mkdir(parents=True)
    for folder in filter(None, (right, wrong)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.jpg").touch()
    if right:
        assert find_photo_folder(tmp_path / model, ["a.jpg"]).path == tmp_path / right
    else:
        with pytest.raises(InputError, match=r"none of its photos.*a\.jpg"):
            find_photo_folder(tmp_path / model, ["a.jpg"])


def test_reduced_renamed_and_missing_photos_with_points_as_a_ply(tmp_path):
    write_colmap(tmp_path / "sparse/0", named(orbit(3, (101, 67)), "Cam\\Ä{}.JPG"), text=True)
    write_points(tmp_path / "sparse/0/points3D.ply", np.eye(3), np.eye(3, dtype=np.uint8))
    (tmp_path / "images_4/cam").mkdir(parents=True)
    for index in range(2):
        Image.new("RGB", (25, 17)).save(tmp_path / "images_4/cam" / unicodedata.normalize("NFD", f"ä{index}.png"))
    capture = read_capture(tmp_path)
    assert capture.notes == ("1 of 3 photos are missing: Cam/Ä2.JPG",)
    assert capture.views[0].camera.focal == pytest.approx((1.1 * 25, 1.12 * 101 * 17 / 67))
    assert (capture.seed_positions == np.eye(3)).all()
    assert capture.seed_file == tmp_path / "sparse/0/points3D.ply"


@pytest.mark.parametrize("pattern", ["//images/{}.png", ".\\images\\{}.png", "C:\\old\\images\\{}.png", "./images/{}"])
def test_paths_as_programs_write_them(tmp_path, pattern):
    write_capture(tmp_path, "transforms", 2, name="{}.png")
    write_transforms(tmp_path / "transforms.json", named(orbit(2), pattern), None)
    assert [view.name for view in read_capture(tmp_path).views] == ["images/0.png", "images/1.png"]


@pytest.mark.parametrize("suffix", ["bin", "txt"])
@pytest.mark.parametrize("stem", ["cameras", "images", "points3D"])
def test_a_model_cut_short_names_the_file(tmp_path, stem, suffix):
    write_capture(tmp_path, "colmap" if suffix == "bin" else "colmap-text", 4, points=9)
    path = tmp_path / f"sparse/0/{stem}.{suffix}"
    path.write_bytes(path.read_bytes()[: -5 if suffix == "bin" else path.stat().st_size // 2])
    with pytest.raises(InputError, match=rf"{stem}\.{suffix}: "):
        read_capture(tmp_path)


@pytest.mark.parametrize(
    ("name", "place", "values"),
    [("cameras", 40, [-70]), ("cameras", 48, [1e200]), ("images", 12, [0, 0, 0, 0]), ("images", 44, [1e300])],
)
def test_a_damaged_number_names_the_file_and_the_photo(tmp_path, name, place, values):
    write_colmap(tmp_path, named(orbit(2)))
    with (tmp_path / f"{name}.bin").open("r+b") as stream:
        stream.seek(place)
        stream.write(np.array(values, "<f8").tobytes())
    with pytest.raises(InputError, match=rf"{name}\.bin: .* of 000\.png has impossible values"):
        read_capture(tmp_path)


def test_an_unknown_lens_names_the_file(tmp_path):
    write_colmap(tmp_path, named(orbit(2)), text=True, lens=("NOVEL", (1, 2, 3)))
    with pytest.raises(InputError, match=r"cameras\.txt: "):
        read_capture(tmp_path)


def test_a_model_edited_between_runs_is_read_afresh(tmp_path):
    write_capture(tmp_path, photos=2)
    before = read_capture(tmp_path).camera_positions
    write_colmap(tmp_path / "sparse/0", named(orbit(2)[::-1]))
    np.testing.assert_allclose(read_capture(tmp_path).camera_positions, before[::-1], atol=1e-9)


def test_captures_without_depth_say_what_to_shoot(tmp_path):
    write_capture(tmp_path, "transforms", 3)
    turning = [replace(orbit()[0], camera_from_world=looking_at((3, 1e-4 * y, 1), (0, y, 0))) for y in range(3)]
    write_transforms(tmp_path / "transforms.json", named(turning, "images/{:03}.png"), "points.ply")
    with pytest.raises(InputError, match=r"one spot.*Walk around"):
        read_capture(tmp_path)
    write_colmap(tmp_path / "sparse/0", [])
    with pytest.raises(InputError, match="overlapping"):
        read_capture(tmp_path)


@pytest.mark.parametrize("scale", [1e-3, 1e4])
def test_any_unit_of_length(tmp_path, scale):
    capture = read_capture(write_capture(tmp_path, "transforms", world=np.diag([scale, scale, scale, 1])))
    assert capture.extent == pytest.approx(3.58 * scale, rel=0.01)


def test_nerf_synthetic_scores_on_its_own_test_views(tmp_path):
    write_capture(tmp_path / "made", "transforms", 4, name="r_{}.png")
    for split, count in ("train", 4), ("val", 3), ("test", 2):
        shutil.copytree(tmp_path / "made/images", tmp_path / split)
        write_transforms(tmp_path / f"transforms_{split}.json", named(orbit(count), f"./{split}/r_{{}}"), None)
    for picked in tmp_path, tmp_path / "transforms_test.json":
        capture = read_capture(picked)
        training, testing = capture.split(True)
        assert [view.name for view in training] == [f"train/r_{index}.png" for index in range(4)]
        assert [view.name for view in testing] == ["test/r_0.png", "test/r_1.png"]
        assert capture.split(False) == (training, [])


def test_nerfstudio_splits_and_masks(tmp_path):
    frames = edit_json(write_capture(tmp_path, "transforms", 4))["frames"]
    frames[0]["mask_path"] = "images/001.png"
    edit_json(tmp_path, frames=frames, test_filenames=["./images/002.png"])
    training, testing = read_capture(tmp_path).split(True)
    assert ([view.name for view in testing], len(training)) == (["images/002.png"], 3)
    assert training[0].mask == tmp_path / "images/001.png"


def test_a_pinhole_capture_loads_without_the_heavy_libraries(tmp_path):
    script = (
        "import pathlib, sys; sys.modules.update(dict.fromkeys(['pycolmap', 'torch', 'scipy', 'bpy']));"
        "from splatsmith.addon.capture import *;"
        "print(load_photo(read_capture(pathlib.Path(sys.argv[1])).views[0], 32).pixels.shape)"
    )
    command = [sys.executable, "-c", script, write_capture(tmp_path, "transforms", 2)]
    assert subprocess.check_output(command, text=True).strip() == "(24, 32, 3)"
