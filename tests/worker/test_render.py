from dataclasses import replace

import av
import numpy as np
import pytest
from PIL import Image

from splatsmith.addon.formats.ply import read_ply, write_ply
from splatsmith.addon.worker.cli import main
from splatsmith.tests.splats.scenes import balls

SMALL = ["--width", "64", "--height", "48", "--device", "cpu"]


@pytest.fixture
def render(tmp_path, monkeypatch):
    """Renders a red ball on the right, a green one on top (which is -Y) and a blue one on the left."""
    monkeypatch.chdir(tmp_path)
    write_ply(tmp_path / "balls.ply", balls([(1, 0, 0), (0, -1, 0), (-1, 0, 0)], np.eye(3), size=0.15))
    return lambda output, *words, scene="balls.ply": main(["render", scene, "-o", output, *SMALL, *map(str, words)])


def places(picture):
    """Where the red, green and blue are, as x and y."""
    channels = np.asarray(picture, float)[..., :3].transpose(2, 0, 1)
    return np.array([np.unravel_index(channel.argmax(), channel.shape)[::-1] for channel in channels])


def test_a_still_is_upright_and_holds_the_subject(render):
    assert render("new/still.png") == 0
    red, green, blue = places(Image.open("new/still.png"))
    assert 5 < blue[0] < green[0] < red[0] < 59
    assert 5 < green[1] < red[1] < 43
    assert render("still.jpg", "--up", "y") == 0
    red, green, _ = places(Image.open("still.jpg"))
    assert green[1] > red[1]


def test_a_file_that_says_which_way_is_up_is_upright(render, tmp_path):
    write_ply(tmp_path / "turned.ply", replace(read_ply(tmp_path / "balls.ply"), up=np.array([0.0, 1, 0])))
    assert render("still.png", scene="turned.ply") == 0
    red, green, _ = places(Image.open("still.png"))
    assert green[1] > red[1]


def test_a_transparent_still_over_white_is_the_one_on_white(render):
    assert render("clear.png", "--background", "transparent") == render("white.png", "--background", "white") == 0
    laid = Image.alpha_composite(Image.new("RGBA", (64, 48), "white"), Image.open("clear.png")).convert("RGB")
    assert np.abs(np.asarray(laid, int) - Image.open("white.png")).max() <= 2


def test_a_video_goes_once_around_in_true_colours(render):
    assert render("turn.mp4", "--frames", 4, "--fps", 24) == 0
    with av.open("turn.mp4") as video:
        assert video.streams.video[0].average_rate == 24
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert len(frames) == 4
    assert places(frames[0])[0, 0] > 40 > 24 > places(frames[2])[0, 0]

    assert render("flat.mp4", "--frames", 1, "--background", "#e08020") == 0
    with av.open("flat.mp4") as video:
        frame = next(video.decode(video=0))
        assert frame.colorspace == 1  # BT.709
        assert frame.to_ndarray(format="rgb24")[4, 4] == pytest.approx((0xE0, 0x80, 0x20), abs=3)


def test_a_capture_says_where_to_look_from(render, capture):
    assert render("own.png") == render("captured.png", "--capture", capture) == 0
    assert np.asarray(Image.open("captured.png")).max() > 100
    assert not np.array_equal(places(Image.open("own.png")), places(Image.open("captured.png")))


@pytest.mark.parametrize(
    ("output", "words", "scene", "cause"),
    [
        ("kept.gif", [], "balls.ply", "must end in"),
        ("kept.mp4", ["--width", 63], "balls.ply", "must be even"),
        ("kept.mp4", ["--background", "transparent"], "balls.ply", "only a .png"),
        ("kept.png", ["--background", "plaid"], "balls.ply", "plaid"),
        ("kept.png", ["--fov", "nan"], "balls.ply", "fov must be"),
        ("kept.png", [], "absent.ply", "absent.ply"),
    ],
)
def test_bad_input_is_named_and_loses_nothing(render, tmp_path, capsys, output, words, scene, cause):
    (tmp_path / output).write_text("earlier")
    assert render(output, *words, scene=scene) == 2
    assert cause in capsys.readouterr().err
    assert (tmp_path / output).read_text() == "earlier"
