from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from PIL import Image

from splatsmith.addon.blender import cameras
from splatsmith.addon.blender.captures import tree
from splatsmith.addon.capture import load_photo, read_capture
from splatsmith.addon.errors import InputError
from splatsmith.tests import synthetic
from splatsmith.tests.blender.projection import pixels_in_blender
from splatsmith.tests.blender.scene_cameras import POINTS, UTM, capture_to_train, place_by_hand, scene_lineup

pytestmark = pytest.mark.usefixtures("addon")


def in_scene(parent, points):
    """From the capture's coordinates."""
    bpy.context.view_layer.update()
    matrix = np.array(parent.matrix_world)
    return (points - parent["splatsmith_origin"]) @ matrix[:3, :3].T + matrix[:3, 3]


def assert_sees_as_blender_does(view, object, parent, points):
    bpy.context.scene.camera = object
    bpy.context.view_layer.update()
    expected = pixels_in_blender(object, in_scene(parent, points))
    np.testing.assert_allclose(view.camera.project(points), expected, atol=0.01)


def test_only_real_edits_reach_training_and_the_export(tmp_path):
    folder, scene = synthetic.write_capture(tmp_path / "garden", radial=0.1, world=UTM), bpy.context.scene
    spare, points = tmp_path / "000.png", POINTS + UTM[:3, 3]
    Image.new("RGB", (80, 60)).save(spare)
    plate = place_by_hand(synthetic.orbit(1)[0], spare)  # a shot to composite into, from before the import
    bpy.ops.splatsmith.import_capture(filepath=str(folder))
    parent, source = bpy.context.object, read_capture(folder)
    objects = tree.cameras_of(parent)

    parent.location, parent.rotation_euler, parent.scale = (900, -40, 7), (1, 2, 3), (0.3, 0.3, 0.3)
    objects[0].name, objects[0].rotation_mode, objects[1].hide_viewport = "Renamed", "XYZ", True
    scene.collection.objects.link(duplicate := objects[2].copy())
    duplicate.name, duplicate.location = "!", (0, 0, 0)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    assert scene_lineup().is_untouched

    parent.location = 3, -4, 1
    bpy.data.objects.remove(objects[3])
    objects[4].location.z += 0.2
    objects[5].data.lens, objects[5].data.shift_x = 30, 0.05
    by_hand = place_by_hand(synthetic.orbit(1)[0], spare)
    by_hand.location = in_scene(parent, UTM[:3, 3] + [(3, 1, 2)])[0]
    by_hand.constraints.new("TRACK_TO").target = parent
    scene.camera = plate
    bpy.context.view_layer.update()
    cameras.set_frame(scene.render, 80, 60, 1)
    scene.camera = objects[0]  # which lends the scene another frame
    capture = capture_to_train(tmp_path)
    views, originals = ({view.name: view for view in each.views} for each in (capture, source))
    assert views.keys() == originals.keys() - {"003.png"} | {"000-2.png"}
    for name in originals.keys() - {"003.png", "004.png"}:
        np.testing.assert_array_equal(views[name].camera.camera_from_world, originals[name].camera.camera_from_world)
    assert views["004.png"].camera.focal == originals["004.png"].camera.focal
    np.testing.assert_array_equal(load_photo(views["005.png"], 99).pixels, load_photo(originals["005.png"], 99).pixels)
    np.testing.assert_array_equal(capture.seed_positions, source.seed_positions)
    for name, object in ("004.png", objects[4]), ("005.png", objects[5]), ("000-2.png", by_hand):
        assert_sees_as_blender_does(views[name], object, parent, points)

    model = (folder / "sparse/0/images.bin").read_bytes()
    with pytest.raises(RuntimeError, match="Overwrite"):
        bpy.ops.splatsmith.export_capture(filepath=str(folder))
    assert (folder / "sparse/0/images.bin").read_bytes() == model
    bpy.ops.splatsmith.export_capture(filepath="//out", format="COLMAP")
    for view in (exported := read_capture(tmp_path / "out")).views:
        np.testing.assert_allclose(view.camera.position, views[view.name].camera.position, atol=1e-6, rtol=0)
    assert len(exported.views) == 12


def test_points_stay_with_their_cameras_when_the_transform_is_applied(tmp_path):
    bpy.ops.splatsmith.import_capture(filepath=str(synthetic.write_capture(tmp_path, "transforms", photos=3)))
    bpy.context.object.matrix_basis = Matrix.LocRotScale((1, 2, 3), Matrix.Rotation(1, 3, "X"), (2, 2, 2))
    bpy.ops.object.transform_apply()
    before, after = (
        capture.views[1].camera.project(capture.seed_positions)
        for capture in (read_capture(tmp_path), capture_to_train(tmp_path))
    )
    assert len(scene_lineup().changed) == 3
    np.testing.assert_allclose(after, before, atol=0.01)

    bpy.data.batch_remove(tree.cameras_of(bpy.context.object)[1:])
    with pytest.raises(InputError, match="two cameras"):
        capture_to_train(tmp_path)


def test_a_stretched_background_keeps_its_own_shape(tmp_path):
    wanted = [replace(camera, focal=(70, 70)) for camera in synthetic.orbit(1) + synthetic.orbit(3, (48, 64))[1:]]
    for index, camera in enumerate(wanted):
        Image.new("RGB", (camera.width, camera.height)).save(tmp_path / f"{index}.jpg")
        place_by_hand(camera, tmp_path / f"{index}.jpg", "STRETCH")
    for view, camera in zip(capture_to_train(tmp_path).views, wanted, strict=True):
        np.testing.assert_allclose(view.camera.project(POINTS), camera.project(POINTS), atol=0.001)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda object: setattr(object.data, "type", "ORTHO"), "perspective"),
        (lambda object: setattr(object, "scale", (-1, 1, 1)), "mirrored"),
        (lambda object: setattr(object.data.background_images[0], "use_flip_x", True), "Flip"),
        (lambda object: setattr(object.data.background_images[0].image, "filepath", "/gone.png"), "gone.png"),
    ],
)
def test_a_camera_that_cannot_have_taken_its_photo_is_named(spoil, cause, tmp_path):
    Image.new("RGB", (64, 48)).save(tmp_path / "photo.png")
    spoil(place_by_hand(synthetic.orbit(1)[0], tmp_path / "photo.png"))
    with pytest.raises(InputError, match=cause) as raised:
        scene_lineup()
    assert "By Hand" in str(raised.value)
