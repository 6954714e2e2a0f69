import importlib.util
import subprocess
import sys

import bpy
import numpy as np
import pytest
from PIL import Image

from splatsmith.addon.blender import pointcloud
from splatsmith.addon.formats.ply import read_ply
from splatsmith.addon.launch import PACKAGE_FOLDER


def demo(*arguments):
    """`main` alone, which leaves .venv as it is."""
    command = [sys.executable, "-c", "import demo; demo.main()", *map(str, arguments)]
    return subprocess.run(command, cwd=PACKAGE_FOLDER / "scripts", capture_output=True, text=True)


@pytest.mark.skipif(importlib.util.find_spec("torch") is None, reason="the demo needs torch")
def test_the_demo_leaves_a_blend_a_ply_a_picture_and_a_video(addon, tmp_path):
    (tmp_path / "demo").mkdir()
    run = demo("--output", tmp_path, "--photos", 4, "--size", 64, "--steps", 60, "--frames", 3)
    assert run.returncode == 0, run.stderr
    folder = tmp_path / "demo-2"
    assert str(folder) in run.stdout

    bpy.ops.wm.open_mainfile(filepath=str(folder / "splat.blend"))
    stored = pointcloud.from_pointcloud(bpy.context.view_layer.objects.active.data)
    np.testing.assert_array_equal(stored.positions, read_ply(folder / "splat.ply").positions)
    red, green, _ = np.array(Image.open(folder / "splat.png").convert("RGB"), int).T
    assert (red > green + 30).mean() > 0.01  # the caps
    assert (green > red + 10).mean() > 0.01  # the moss
    video = bpy.data.movieclips.load(str(folder / "splat.mp4"))
    assert (video.frame_duration, *video.size) == (3, 960, 540)


def test_a_folder_that_is_no_capture_gets_one_message(tmp_path):
    run = demo(tmp_path, "--output", tmp_path / "out")
    assert run.returncode == 2
    assert str(tmp_path) in run.stderr
    assert "Traceback" not in run.stderr
