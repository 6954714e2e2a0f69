from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
import pytest
from PIL import Image

from splatsmith.addon.blender import objects
from splatsmith.addon.blender.background import state
from splatsmith.addon.blender.captures import tally, tree
from splatsmith.tests import synthetic
from splatsmith.tests.blender.clicking import click, run_timer
from splatsmith.tests.blender.editing import AS_CLICKED, moved
from splatsmith.tests.blender.offscreen import in_viewport
from splatsmith.tests.blender.projection import pixels_in_blender

pytestmark = pytest.mark.usefixtures("addon")

# Size, focal lengths and principal point.
LENSES = [
    ((4000, 3000), (3100, 3100), (2000, 1500)),
    ((3000, 4000), (3300, 3150), (1410.3, 2120.8)),
    ((1920, 1080), (1400, 1490), (1003.5, 499.25)),
    ((1000, 1010), (900, 1000), (480, 530)),
]


def frame(scene):
    render = scene.render
    return render.resolution_x, render.resolution_y, render.pixel_aspect_x, render.pixel_aspect_y


@pytest.mark.parametrize("place", [(0, 0, 0), (150, -120, 30), (512_345.678, 5_412_345.678, 312)])
def test_points_land_on_their_pixels(place, tmp_path):
    (tmp_path / "images").mkdir()
    points, frames = np.random.default_rng(0).uniform(-0.7, 0.7, (50, 3)) + place, {}
    for index, (camera, (size, focal, centre)) in enumerate(zip(synthetic.orbit(4), LENSES, strict=True)):
        lens = {"width": size[0], "height": size[1], "focal": focal, "principal_point": centre}
        frames[f"{index}.jpg"] = replace(camera.relative_to(-np.array(place, float)), **lens)
        Image.new("L", size).save(tmp_path / f"images/{index}.jpg")
    synthetic.write_colmap(tmp_path / "sparse/0", frames.items(), points, np.zeros((50, 3), int))

    bpy.ops.splatsmith.import_capture(filepath=str(tmp_path))
    parent = bpy.context.object
    parent.location.x += 3
    parent.rotation_euler.z += 1
    parent.scale *= 0.5
    (seeds,) = (child for child in parent.children if child.type == "POINTCLOUD")
    local = np.array([point.co for point in seeds.data.points], float)
    assert [camera["splatsmith_photo"] for camera in tree.cameras_of(parent)] == list(frames)
    for camera in tree.cameras_of(parent):
        bpy.context.scene.camera = camera
        bpy.context.view_layer.update()
        expected = frames[camera["splatsmith_photo"]].project(points)
        pixels = pixels_in_blender(camera, moved(local, seeds.matrix_world))
        np.testing.assert_allclose(pixels, expected, atol=0.1, rtol=0)


def test_a_capture_stands_on_the_floor_at_a_handy_size(tmp_path):
    millimetres_on_its_side = np.array([[0, 1000, 0, 9000], [0, 0, 1000, 0], [1000, 0, 0, -4000], [0, 0, 0, 1]])
    synthetic.write_capture(tmp_path / "garden", world=millimetres_on_its_side)
    bpy.ops.splatsmith.import_capture(filepath=str(tmp_path / "garden/sparse/0/images.bin"))

    parent = bpy.context.object
    assert parent.name == "garden"
    up = np.array(parent.matrix_world.to_3x3()) @ (0, 1, 0)
    assert up[2] / np.linalg.norm(up) > 0.99
    for camera in tree.cameras_of(parent):
        assert 2 < camera.matrix_world.translation.length < 10
        assert camera.matrix_world.translation.z > 0
        photo = camera.data.background_images[0].image
        assert photo.filepath == str(tmp_path / "garden/images" / camera["splatsmith_photo"])
        assert not photo.has_data


def test_the_scene_gets_its_own_frame_back(tmp_path):
    scene = bpy.context.scene
    bpy.ops.object.camera_add()
    own_camera, own_frame = bpy.context.object, frame(scene)
    bpy.ops.splatsmith.import_capture(filepath=str(synthetic.write_capture(tmp_path, "transforms")))
    bpy.ops.splatsmith.look_through(step=-1)
    assert scene.camera["splatsmith_photo"].endswith("011.png")
    assert frame(scene)[:2] == (64, 48)

    scene.camera = own_camera
    bpy.context.view_layer.update()
    assert frame(scene) == own_frame

    bpy.ops.splatsmith.look_through()
    scene.render.resolution_x = 777
    scene.camera = own_camera
    bpy.context.view_layer.update()
    assert scene.render.resolution_x == 777


def test_a_click_returns_at_once_and_the_capture_follows(tmp_path):
    synthetic.write_capture(tmp_path, points=0)
    (tmp_path / "images/003.png").unlink()
    click(bpy.ops.splatsmith.import_capture, filepath=str(tmp_path))
    assert not bpy.data.objects
    assert not bpy.ops.splatsmith.import_capture.poll()
    run_timer()
    assert len(bpy.data.cameras) == 11
    assert any("003.png" in message.text for message in state.messages)


def test_a_result_is_an_undo_step_that_no_earlier_redo_panel_can_drop(tmp_path):
    bpy.ops.ed.undo_push()
    click(bpy.ops.splatsmith.import_capture, filepath=str(synthetic.write_capture(tmp_path, "transforms", photos=3)))
    bpy.ops.mesh.primitive_cube_add(*AS_CLICKED)
    run_timer()
    with in_viewport():
        bpy.ops.ed.undo_redo()  # what a change in the redo panel does
    for step, cameras in (lambda: None, 3), (bpy.ops.ed.undo, 0), (bpy.ops.ed.redo, 3):
        step()
        assert (len(bpy.data.cameras), len(bpy.data.meshes)) == (cameras, 1)


def test_the_sidebar_counts_again_only_after_a_change(tmp_path):
    assert tally.current(bpy.context) is None
    bpy.ops.splatsmith.import_capture(filepath=str(synthetic.write_capture(tmp_path, "transforms", photos=3)))
    parent, before = bpy.context.object, tally.current(bpy.context)
    assert (before.parent, before.imported, before.added) == (parent, 3, 0)
    assert tally.current(bpy.context) is before
    first, second, _ = tree.cameras_of(parent)
    bpy.data.objects.remove(first)
    bpy.context.view_layer.update()
    assert tally.current(bpy.context).imported == 2
    second.data.background_images[0].image = bpy.data.images.load(str(tmp_path / "images/000.png"))
    bpy.context.view_layer.update()
    assert tally.current(bpy.context).added == 1


def test_bad_input_gives_one_message_and_changes_nothing(tmp_path):
    with pytest.raises(RuntimeError, match=tmp_path.name):
        bpy.ops.splatsmith.import_capture(filepath=str(tmp_path))
    assert [message.is_error for message in state.messages] == [True]
    assert not bpy.data.objects
    assert state.running is None


def test_the_viewport_looks_from_where_the_photos_do(tmp_path):
    folder = synthetic.write_capture(tmp_path / "garden", world=np.diag([1.0, -1, -1, 1]))
    bpy.ops.splatsmith.import_capture(filepath=str(folder))
    bpy.context.view_layer.update()
    view = next(iter(objects.viewports())).spaces.active.region_3d
    back, top = np.array(view.view_rotation.to_matrix()).T[[2, 1]]
    cameras = tree.cameras_of(bpy.context.object)
    assert max(back @ camera.matrix_world.col[2].xyz.normalized() for camera in cameras) > 0.95
    assert top[2] > 0.5


def test_the_viewport_looks_at_a_dome_from_the_side(tmp_path):
    (tmp_path / "images").mkdir()
    heights, angles = np.linspace(0, 0.99, 40), 2.4 * np.arange(40)
    eyes = 3 * np.c_[np.sqrt(1 - heights**2)[:, None] * np.c_[np.cos(angles), np.sin(angles)], heights]
    lens = synthetic.orbit(1)[0]
    frames = {f"{n}.jpg": replace(lens, camera_from_world=synthetic.looking_at(eye)) for n, eye in enumerate(eyes)}
    for name in frames:
        Image.new("L", (lens.width, lens.height)).save(tmp_path / "images" / name)
    synthetic.write_colmap(tmp_path / "sparse/0", frames.items(), eyes / 10, np.zeros((40, 3), int))
    bpy.ops.splatsmith.import_capture(filepath=str(tmp_path))
    view = next(iter(objects.viewports())).spaces.active.region_3d
    assert 0.3 < view.view_rotation.to_matrix()[2][2] < 0.85


@pytest.mark.parametrize("kind", ["colmap", "transforms"])
def test_a_capture_is_found_again_with_its_photos(tmp_path, kind):
    bpy.ops.splatsmith.import_capture(filepath=str(synthetic.write_capture(tmp_path / "first/garden", kind, photos=3)))
    inside = Path(tree.source(bpy.context.object)).relative_to(tmp_path / "first/garden")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "first/shot.blend"))
    (tmp_path / "first").rename(tmp_path / "second")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "second/shot.blend"))
    assert Path(tree.source(bpy.context.object)) == tmp_path / "second/garden" / inside

    (tmp_path / "second/garden").rename(tmp_path / "archive")
    with pytest.raises(RuntimeError, match=r"first.garden"):
        bpy.ops.splatsmith.export_capture(filepath=str(tmp_path / "out"))
    bpy.ops.file.find_missing_files(directory=str(tmp_path))
    bpy.ops.splatsmith.export_capture(filepath=str(tmp_path / "out"))
    assert len(list((tmp_path / "out/images").iterdir())) == 3
