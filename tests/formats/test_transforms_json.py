import json
import math

import numpy as np
import pytest

from splatsmith.addon.errors import InputError
from splatsmith.addon.formats.capture_writers import write_transforms
from splatsmith.addon.formats.lens import Lens
from splatsmith.addon.formats.transforms_json import read_transforms
from splatsmith.tests.synthetic import orbit


def read_frame(tmp_path, shared, **own):
    frame = {"file_path": "a.png", "transform_matrix": np.eye(4).tolist()} | own
    (tmp_path / "transforms.json").write_text(json.dumps(shared | {"frames": [frame]}), "utf-8-sig")
    return read_transforms(tmp_path / "transforms.json").frames[0]


@pytest.mark.parametrize("cameras", [orbit(3), orbit(2) + orbit(1, (30, 40))])
def test_round_trip(tmp_path, cameras):
    write_transforms(tmp_path / "t.json", [(f"写真 {i}.png", camera) for i, camera in enumerate(cameras)], "p.ply")
    read = read_transforms(tmp_path / "t.json")
    assert (read.points_file, read.frames[2].file_path) == ("p.ply", "写真 2.png")
    for frame, camera in zip(read.frames, cameras, strict=True):
        assert frame.lens((1, 1)) == Lens("PINHOLE", camera.width, camera.height, camera.focal + camera.principal_point)
        np.testing.assert_allclose(frame.camera_from_world, camera.camera_from_world, atol=1e-12)


def test_a_scaled_blender_camera_looks_down_minus_z(tmp_path):
    frame = read_frame(tmp_path, {"fl_x": 9}, transform_matrix=[[2, 0, 0, 1], [0, 2, 0, 2], [0, 0, 2, 3]])
    np.testing.assert_allclose(frame.camera_from_world @ [1.1, 2.2, 0, 1], [0.1, -0.2, 3, 1])


@pytest.mark.parametrize(
    ("shared", "own", "model", "parameters"),
    [
        ({"camera_angle_x": math.pi / 2}, {}, "PINHOLE", (20, 20, 20, 15)),
        ({"fl_x": 5, "fl_y": 6, "cx": 1}, {"fl_x": "7"}, "PINHOLE", (7, 7, 1, 15)),
        ({"fl_x": 5, "k1": 0.1, "k3": 0.3, "p1": 0.2}, {}, "FULL_OPENCV", (5, 5, 20, 15, 0.1, 0, 0.2, 0, 0.3, 0, 0, 0)),
        ({"fl_x": 5, "is_fisheye": True, "k4": 0.1}, {}, "OPENCV_FISHEYE", (5, 5, 20, 15, 0, 0, 0, 0.1)),
        ({"fl_x": 5, "camera_model": "", "cx": None}, {}, "PINHOLE", (5, 5, 20, 15)),
        ({"camera_model": "EQUIRECTANGULAR"}, {}, "EQUIRECTANGULAR", (40, 30)),
    ],
)
def test_lenses(tmp_path, shared, own, model, parameters):
    lens = read_frame(tmp_path, shared, **own).lens((40, 30))
    assert (lens.model, lens.parameters) == (model, pytest.approx(parameters))


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        ({}, "no focal length"),
        ({"fl_x": math.nan}, "fl_x"),
        ({"fl_x": 10**400}, "fl_x"),
        ({"fl_x": 1e308}, "fl_x"),
        ({"camera_angle_x": 40}, "radians"),
        ({"camera_angle_x": 1e-320}, "radians"),
        ({"fl_x": 9, "transform_matrix": [[10**400] * 4] * 3}, "four rows"),
        ({"fl_x": 9, "transform_matrix": [[1e308] * 4] * 3}, "four rows"),
        ({"fl_x": 9, "camera_model": "FISHEYE624"}, "FISHEYE624"),
        ({"fl_x": 9, "transform_matrix": [[1, 2], [3]]}, "four rows"),
        ({"fl_x": 9, "transform_matrix": np.diag([1, 1, -1, 1]).tolist()}, "mirrored"),
        ({"fl_x": 9, "transform_matrix": orbit()[0].world_from_camera.T.tolist()}, "transposed"),
    ],
)
def test_bad_frames_are_named(tmp_path, own, cause):
    with pytest.raises(InputError, match=rf"transforms\.json: frame 1: .*{cause}"):
        read_frame(tmp_path, {}, **own)
