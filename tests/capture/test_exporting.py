import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from splatsmith.addon.capture import load_photo, read_capture
from splatsmith.addon.capture.exporting import write_capture
from splatsmith.addon.errors import InputError
from splatsmith.addon.formats.export_place import ExportPlace
from splatsmith.tests import synthetic

READ_WITH_PYCOLMAP = """
import json, sys, pycolmap
models = [pycolmap.Reconstruction(path) for path in sys.argv[1:]]
print(json.dumps([
    [len(model.points3D), [[camera.model.name, *camera.params] for camera in model.cameras.values()],
     sorted(image.name for image in model.images.values())]
    for model in models
]))
"""


def export(capture, path, format):
    write_capture(capture, place := ExportPlace.at(path, format), lambda *_: None)
    return read_capture(place.model)


def assert_same(exported, capture):
    np.testing.assert_array_equal(exported.seed_positions, capture.seed_positions)
    np.testing.assert_array_equal(exported.seed_colours, capture.seed_colours)
    for ours, theirs in zip(exported.views, capture.views, strict=True):
        points = (
            theirs.camera.position + np.array([[0.2, 0.1, 1], [-0.3, 0.2, 2]]) @ theirs.camera.camera_from_world[:3, :3]
        )
        np.testing.assert_allclose(ours.camera.project(points), theirs.camera.project(points), atol=1e-3)
        photo, original = load_photo(ours, 999), load_photo(theirs, 999)
        assert np.abs(photo.pixels.astype(int) - original.pixels).max() <= 1
        np.testing.assert_array_equal(*(255 if each.mask is None else each.mask for each in (photo, original)))


def test_every_format_holds_the_lens_masks_and_points(tmp_path):
    folder = synthetic.write_capture(tmp_path / "in", photos=3, radial=0.1, name="left side/{}.png")
    (folder / "masks/left side").mkdir(parents=True)
    Image.fromarray(np.tri(48, 64, dtype=np.uint8)).save(folder / "masks/left side/1.png")
    capture = read_capture(folder)
    for format in "COLMAP", "COLMAP_TEXT", "TRANSFORMS":
        assert_same(export(capture, tmp_path / format, format), capture)

    models = [tmp_path / format / "sparse/0" for format in ("COLMAP", "COLMAP_TEXT")]
    answer = subprocess.run([sys.executable, "-c", READ_WITH_PYCOLMAP, *models], capture_output=True, check=True)
    for model, (points, ((kind, *parameters),), names) in zip(models, json.loads(answer.stdout), strict=True):
        assert (points, kind, len(names)) == (300, "OPENCV", 3)
        np.testing.assert_allclose(parameters, (70.4, 71.68, 32.64, 23.04, 0.1, 0, 0, 0), atol=1e-7)
        assert all((model.parents[1] / "images" / name).is_file() for name in names)
    document = json.loads((tmp_path / "TRANSFORMS/transforms.json").read_bytes())
    assert (document["camera_model"], document["w"], document["k1"]) == ("OPENCV", 64, pytest.approx(0.1))
    for frame in document["frames"]:  # nerfstudio wants one channel, and a mask for all or none
        with Image.open(tmp_path / "TRANSFORMS" / frame["mask_path"]) as mask:
            assert (mask.mode, mask.size) == ("L", (64, 48))


@pytest.mark.parametrize(
    ("lens", "kept"),
    [
        ({"camera_model": "OPENCV_FISHEYE", "k1": 0.05, "k2": -0.01, "k4": 0.002}, True),
        ({"k1": -0.1, "k3": 0.2, "p1": 0.01, "p2": -0.02}, True),
        ({"camera_model": "EQUIRECTANGULAR"}, False),
    ],
)
def test_a_lens_is_kept_or_its_photos_are_undistorted(lens, kept, tmp_path):
    source = synthetic.write_capture(tmp_path / "in", "transforms", photos=3) / "transforms.json"
    source.write_text(json.dumps(json.loads(source.read_bytes()) | lens | {"test_filenames": ["images/002.png"]}))
    capture = read_capture(source)
    exported = export(capture, tmp_path / "out/cameras.json", "TRANSFORMS")
    assert_same(exported, capture)
    assert len(exported.test_views) == len(capture.test_views) > 0
    document = json.loads(exported.source.read_bytes())
    assert ({name: document.get(name) for name in lens} == pytest.approx(lens, abs=1e-4)) == kept


def test_nothing_is_replaced_unasked(tmp_path):
    folder = synthetic.write_capture(tmp_path / "in", "colmap-text", photos=3)
    for chosen in folder, folder / "sparse", folder / "sparse/0", folder / "sparse/0/images.txt":
        with pytest.raises(InputError, match="Overwrite"):
            ExportPlace.at(chosen, "COLMAP").check(overwrite=False)
    capture = read_capture(folder)
    assert_same(export(capture, folder, "COLMAP"), capture)
    assert {file.suffix for file in (folder / "sparse/0").iterdir()} == {".bin"}
    assert len(list((folder / "images").iterdir())) == 3
    (folder / "sparse/0").rename(folder / "sparse/1")
    with pytest.raises(InputError, match="another model"):
        ExportPlace.at(folder, "COLMAP").check(overwrite=True)

    (stranger := tmp_path / "out/images/000.png").parent.mkdir(parents=True)
    stranger.write_bytes(b"someone else's")
    assert_same(export(capture, tmp_path / "out", "TRANSFORMS"), capture)
    assert stranger.read_bytes() == b"someone else's"
