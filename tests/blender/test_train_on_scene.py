from pathlib import Path

import bpy
import numpy as np
import pytest
from PIL import Image

from splatsmith.addon.blender import cameras, preferences
from splatsmith.addon.blender.background import state
from splatsmith.addon.blender.captures import tree
from splatsmith.tests import solvable, synthetic
from splatsmith.tests.blender.clicking import click, run_timer
from splatsmith.tests.blender.marks import needs_runtime
from splatsmith.tests.blender.scene_cameras import place_by_hand

pytestmark = [
    needs_runtime,
    pytest.mark.usefixtures("addon"),
]


def train_a_little(**properties):
    click(bpy.ops.splatsmith.train, **properties)
    run_timer(until=lambda: state.running and state.running.figures)
    bpy.ops.splatsmith.stop()
    run_timer()
    return bpy.context.object


def test_cameras_placed_by_hand_train_and_resume_without_them(tmp_path):
    cameras.set_frame(bpy.context.scene.render, 64, 48, 1.1 / 1.12)
    objects = []
    for index, camera in enumerate(synthetic.orbit(4)):
        Image.fromarray(synthetic.photograph(camera)).save(tmp_path / f"{index}.png")
        objects.append(place_by_hand(camera, tmp_path / f"{index}.png"))
    first = train_a_little(preset="paper", steps=1_000_000, max_splats=2000)
    places = np.array([first.matrix_world @ point.co for point in first.data.points])
    assert np.linalg.norm(np.median(places, axis=0)) < 1

    bpy.data.batch_remove(objects[1:])
    second = train_a_little(resume=True)
    assert second[tree.RESULT]["steps"] > first[tree.RESULT]["steps"]
    runs = sorted(preferences.results_folder().iterdir())
    with pytest.raises(RuntimeError, match="two cameras"):
        bpy.ops.splatsmith.train()
    assert sorted(preferences.results_folder().iterdir()) == runs


def test_one_click_goes_from_photos_to_a_splat(tmp_path):
    folder = solvable.write_photos(tmp_path / "garden")
    files = sorted(folder.iterdir())
    click(bpy.ops.splatsmith.train, filepath=str(folder))
    bpy.ops.splatsmith.stop()
    run_timer()
    assert not bpy.data.objects

    bpy.ops.splatsmith.train(filepath=str(folder), preset="paper", steps=3)
    splat = bpy.context.object
    parent = splat.parent
    assert (splat[tree.RESULT]["steps"], parent.name, len(tree.cameras_of(parent))) == (3, "garden", 10)
    assert Path(tree.source(parent)).is_relative_to(preferences.results_folder())
    assert sorted(folder.iterdir()) == files
    assert parent[tree.FACTS]["photos"] == 10
    assert any("Only 10 photos" in warning for warning in parent[tree.WARNINGS])
