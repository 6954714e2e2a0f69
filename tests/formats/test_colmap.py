import numpy as np
import pytest

from splatsmith.addon.errors import InputError
from splatsmith.addon.formats.colmap import copy_poses, read_points
from splatsmith.tests.synthetic import orbit, write_colmap

NAMES = ["my  photo 1.jpg", "1 2 3.jpg", "0007", "写真/ä.JPG"]
POSITIONS = np.arange(30).reshape(10, 3) / 7 + 5e6
COLOURS = np.arange(30).reshape(10, 3)


@pytest.fixture
def model(tmp_path):
    for text in False, True:
        write_colmap(tmp_path / "model", list(zip(NAMES, orbit(4), strict=True)), POSITIONS, COLOURS, text)
    return tmp_path / "model"


@pytest.mark.parametrize("suffix", [".bin", ".txt"])
def test_names_stay_whole_and_points_are_thinned(model, tmp_path, suffix):
    assert copy_poses(model / f"images{suffix}", tmp_path) == NAMES
    positions, colours = read_points(model / f"points3D{suffix}", 5)
    assert (positions == POSITIONS[::2]).all()
    assert (colours == COLOURS[::2]).all()


@pytest.mark.parametrize(
    ("old", "new"), [(b"\n", b"\r\n"), (b"1.5 2.5 -1", b""), (b"1.5 2.5 -1\n", b""), (b"1.5 2.5 -1", b"1 2 -1 " * 4)]
)
def test_text_as_other_programs_write_it(model, tmp_path, old, new):
    images = model / "images.txt"
    images.write_bytes(images.read_bytes().replace(old, new))
    assert copy_poses(images, tmp_path) == NAMES


@pytest.mark.parametrize("line", [b"1, PINHOLE, 64, 48, 70.5, 70, 32, 2e1", b"1\tPINHOLE  64.0 48.0 70.5 70 32 2e1 "])
def test_cameras_as_scripts_write_them(model, tmp_path, line):
    (model / "cameras.txt").write_bytes(line)
    copy_poses(model / "images.txt", tmp_path)
    assert (tmp_path / "cameras.txt").read_text() == "1 PINHOLE 64 48 70.5 70 32 2e1\n"


@pytest.mark.parametrize("focal", [b"70,5", b"7\xc4"])
def test_a_camera_that_is_not_numbers_is_quoted(model, tmp_path, focal):
    (model / "cameras.txt").write_bytes(b"1 SIMPLE_PINHOLE 64 48 %b 32 24" % focal)
    with pytest.raises(InputError, match=r"cameras\.txt: expected .* found '1 SIMPLE_PINHOLE"):
        copy_poses(model / "images.txt", tmp_path)


def test_impossible_points_are_dropped(tmp_path):
    write_colmap(tmp_path, [], [(1, 2, 3), (np.nan, 0, 0), (1e300, 0, 0)], COLOURS[:3])
    assert read_points(tmp_path / "points3D.bin", 5)[0].tolist() == [[1, 2, 3]]


@pytest.mark.parametrize("name", ["images.bin", "points3D.bin"])
def test_a_binary_file_cut_anywhere_is_named(model, tmp_path, name):
    path, data = model / name, (model / name).read_bytes()
    for length in range(len(data)):
        path.write_bytes(data[:length])
        with pytest.raises(InputError, match=f"{name}: is cut short"):
            copy_poses(path, tmp_path) if name == "images.bin" else read_points(path, 5)
