from pathlib import Path

import bpy
import gpu
import numpy as np
import pytest

import splatsmith
from splatsmith.addon.blender import pointcloud, preferences, schema
from splatsmith.addon.blender.background import state
from splatsmith.addon.blender.captures import building, tree
from splatsmith.addon.blender.viewport.kept import previews
from splatsmith.addon.formats.ply import read_ply
from splatsmith.addon.formats.snapshot import read_snapshot
from splatsmith.tests import synthetic
from splatsmith.tests.blender.clicking import click, run_timer
from splatsmith.tests.blender.marks import needs_runtime
from splatsmith.tests.blender.offscreen import in_viewport, viewport_picture
from splatsmith.tests.blender.scene_cameras import UTM

pytestmark = needs_runtime

ENDLESS = {"preset": "paper", "steps": 1_000_000}


@pytest.fixture
def capture(addon, tmp_path):
    folder = synthetic.write_capture(tmp_path / "garden", world=UTM)
    bpy.ops.splatsmith.import_capture(filepath=str(folder))
    return folder


def splats_in_scene():
    return [object for object in bpy.context.scene.objects if schema.is_splat(object)]


def run_to_step(step):
    run_timer(until=lambda: state.running and state.running.figures and state.running.figures[-1].step >= step)


def world_points(object):
    return np.array([object.matrix_world @ point.co for point in object.data.points])


def test_a_script_trains_and_the_splat_lines_up(capture, tmp_path):
    parent, files = bpy.context.object, sorted(capture.rglob("*"))
    (seeds,) = (child for child in parent.children if tree.SEEDS in child)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.context.scene.splatsmith_train.sh_degree, bpy.context.scene.splatsmith_train.steps = 1, 999
    bpy.ops.splatsmith.train(preset="paper", steps=20)

    first = bpy.context.object
    assert (first.parent, first["splatsmith_result"]["steps"]) == (parent, 20)
    assert not seeds.visible_get()
    gaps = np.linalg.norm(world_points(first)[:, None] - world_points(seeds), axis=2).min(1)
    assert np.median(gaps) < 0.05
    bpy.ops.splatsmith.export_splats(filepath=str(tmp_path / "out.ply"), as_placed=False)
    exported = read_ply(tmp_path / "out.ply")
    assert exported.sh_degree <= 1
    np.testing.assert_allclose(exported.up, (0, 0, 1), atol=0.01)
    assert np.abs(np.median(exported.positions + exported.origin, axis=0) - UTM[:3, 3]).max() < 2

    earlier = Path(first["splatsmith_result"]["output"])
    content = earlier.read_bytes()
    bpy.ops.splatsmith.train(preset="paper", steps=5)
    assert [object.visible_get() for object in splats_in_scene()] == [False, True]
    assert earlier.read_bytes() == content
    assert sorted(capture.rglob("*")) == files
    with pytest.raises(RuntimeError, match="no checkpoint"):
        bpy.ops.splatsmith.train(resume=True)

    kept = sorted(preferences.results_folder().iterdir())
    capture.rename(tmp_path / "moved")
    with pytest.raises(RuntimeError, match="garden"):
        bpy.ops.splatsmith.train()
    assert sorted(preferences.results_folder().iterdir()) == kept


def test_a_run_outlives_pausing_another_file_and_undo(capture, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    click(bpy.ops.splatsmith.train, **ENDLESS)
    run_to_step(20)
    bpy.ops.splatsmith.pause()
    run_timer(until=lambda: state.running.paused)
    assert Path(state.running.snapshot.path).is_file()
    activity = state.running

    bpy.ops.wm.read_homefile(use_empty=True)
    run_timer()
    assert not bpy.data.objects
    assert not Path(activity.snapshot.path).parent.exists()

    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.ed.undo_push()
    click(bpy.ops.splatsmith.train, resume=True)
    assert state.running.task is activity.task
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    bpy.data.objects["garden"].name = "renamed"
    run_to_step(1)
    assert state.running.figures[0].step > activity.figures[-1].step
    bpy.ops.splatsmith.stop()
    run_timer()
    (splat,) = splats_in_scene()
    assert splat.parent.name == "renamed"

    place = splat.matrix_world.copy()
    click(bpy.ops.splatsmith.train, resume=True)
    bpy.data.batch_remove(bpy.data.objects)
    run_to_step(1)
    bpy.ops.splatsmith.stop()
    run_timer()
    (splat,) = splats_in_scene()
    np.testing.assert_allclose(splat.matrix_world, place, atol=1e-5)

    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    click(bpy.ops.splatsmith.train, resume=True)
    run_to_step(1)
    splatsmith.unregister()
    splatsmith.register()
    assert list(activity.task.events())[-1].result["checkpoint"]
    assert not activity.task.alive


def test_the_splat_grows_in_place_of_the_last_result(capture):
    def difference(a, b):
        return np.abs(a - b).max()

    gpu.init()
    parent = bpy.context.object
    with in_viewport():
        bpy.context.space_data.overlay.show_outline_selected = False
    bpy.ops.splatsmith.train(preset="paper", steps=1)
    earlier = bpy.context.object
    earlier.location.x += 1.5
    before, clouds = viewport_picture(), bpy.data.pointclouds.keys()

    click(bpy.ops.splatsmith.train, **ENDLESS)
    run_timer(until=lambda: previews)
    bpy.ops.splatsmith.pause()
    run_timer(until=lambda: state.running.paused)
    assert (bpy.data.pointclouds.keys(), earlier.visible_get()) == (clouds, True)
    unmoved = viewport_picture()
    parent.location.y += 0.5
    parent.scale *= 0.7
    live = viewport_picture()
    assert min(difference(live, unmoved), difference(live, before)) > 0.2

    # A real object in the preview's place must look the same.
    twin = pointcloud.to_object(read_snapshot(Path(state.running.snapshot.path)), "Twin")
    bpy.ops.splatsmith.stop()
    run_timer()
    assert not previews
    twin[tree.RESULT] = {}
    building.replace_splats(parent, twin)
    assert difference(viewport_picture(), live) < 0.02

    with in_viewport():
        bpy.ops.splatsmith.look_through()
    bpy.ops.splatsmith.flip()
    assert bpy.context.scene.camera.data.show_background_images
    assert not viewport_picture().any()
    bpy.ops.splatsmith.flip()
    assert not bpy.context.scene.camera.data.show_background_images
    assert difference(viewport_picture(), live) < 0.02
