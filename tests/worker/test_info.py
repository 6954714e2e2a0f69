import json
import shutil
from functools import partial

import av
import pytest
from PIL import Image

from splatsmith.addon.capture import read_capture
from splatsmith.addon.capture.solving import find_source
from splatsmith.addon.capture.solving.workspace import publish
from splatsmith.addon.worker.capture_input import solved_folder
from splatsmith.tests.synthetic import write_capture


@pytest.fixture
def info(splatsmith):
    return partial(splatsmith, "info")


def test_a_capture_gets_facts_and_warnings(info, tmp_path):
    write_capture(tmp_path, "transforms", 3)
    status, out, _ = info(tmp_path)
    assert status == 0
    assert "\nblurred: none\nlittle overlap: images/000.png, images/001.png, images/002.png\n" in out
    facts = json.loads(info(tmp_path, "--json", "--max-size", 32)[1])
    assert (facts["blurred"], len(facts["warnings"])) == ([], 2)
    assert out.endswith("".join(f"warning: {warning}\n" for warning in facts["warnings"]))


def test_the_size_is_that_of_the_photos_before_undistorting(info, tmp_path):
    write_capture(tmp_path, photos=3, radial=0.3)
    assert read_capture(tmp_path).views[0].camera.width != 64
    assert "commonest size: 64x48\n" in info(tmp_path)[1]


def test_solved_photos_are_described_with_the_solvers_doubts(info, tmp_path):
    result = write_capture(tmp_path / "result", photos=3)
    source = find_source(shutil.copytree(result / "images", tmp_path / "photos"))
    solved_folder(source).parent.mkdir(parents=True, exist_ok=True)
    publish(result, solved_folder(source), source, ["Some may be wrong"])
    facts = json.loads(info(source.path, "--json")[1])
    assert (facts["seed_points"], facts["notes"]) == (300, "Some may be wrong")


def test_photos_without_poses_are_counted(info, tmp_path):
    (tmp_path / "a.dng").touch()
    status, _, err = info(tmp_path)
    assert (status, "raw files are not read" in err) == (2, True)
    for name in "a.jpg", "b.jpg", "c.png", ".hidden.png":
        Image.new("RGB", (8, 6)).save(tmp_path / name)
    for picked in tmp_path, tmp_path / "a.jpg":
        assert "photos: 3\ncommonest size: 8x6\nposes: not solved yet" in info(picked)[1]


def test_a_video_is_described(info, tmp_path):
    with av.open(tmp_path / "a.mp4", "w") as container:
        stream = container.add_stream("libx264", 10)
        stream.cctx.width, stream.cctx.height = 32, 16
        stream.set_display_rotation(90)
        for _ in range(5):
            container.mux(stream.encode(av.VideoFrame.from_image(Image.new("RGB", (32, 16)))))
        container.mux(stream.encode())
    for picked in tmp_path, tmp_path / "a.mp4":
        assert "frames: 5\nseconds: 0.5\nsize: 16x32\ncodec: h264\ndynamic range: SDR\n" in info(picked)[1]
