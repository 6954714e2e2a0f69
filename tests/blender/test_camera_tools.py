import bpy
import numpy as np
import pytest

from splatsmith.addon.blender import pointcloud
from splatsmith.addon.blender.captures import tree
from splatsmith.tests import synthetic
from splatsmith.tests.blender.projection import pixels_in_blender
from splatsmith.tests.splats.scenes import random_splats

pytestmark = pytest.mark.usefixtures("addon")

ON_ITS_SIDE = np.array([[0, 50, 0, 90], [0, 0, 50, 0], [50, 0, 0, -40], [0, 0, 0, 1]])
MIDDLE = 960, 540


@pytest.fixture
def parent(addon, tmp_path):
    bpy.ops.splatsmith.import_capture(filepath=str(synthetic.write_capture(tmp_path, "transforms", world=ON_ITS_SIDE)))
    return bpy.context.object


def subject_of(parent):
    """The point that the synthetic cameras look at."""
    return (np.array(parent.matrix_world) @ ON_ITS_SIDE @ (0, 0, 0.3, 1))[None, :3]


def play(points, frames):
    """The camera's matrices, and the pixels that it shows the points at."""
    scene, matrices, pixels = bpy.context.scene, [], []
    for frame in frames:
        scene.frame_set(frame)
        matrices.append(np.array(scene.camera.matrix_world))
        pixels.append(pixels_in_blender(scene.camera, points))
    return np.array(matrices), np.array(pixels)


def turns(matrices, centre):
    x, y, _ = (matrices[:, :3, 3] - centre).T
    return np.diff(np.unwrap(np.arctan2(y, x)))


def test_an_orbit_circles_what_the_photos_look_at_and_loops(parent):
    photos = np.array([camera.matrix_world.translation for camera in tree.cameras_of(parent)])
    bpy.ops.splatsmith.orbit(length=24)
    assert bpy.context.scene.frame_end == 24
    matrices, pixels = play(centre := subject_of(parent), range(1, 26))
    assert np.abs(pixels - MIDDLE).max() < 8
    np.testing.assert_allclose(turns(matrices, centre), 2 * np.pi / 24, atol=0.002)
    np.testing.assert_allclose(matrices[:, 2, 0], 0, atol=1e-5)
    distances = (np.median(np.linalg.norm(places - centre, axis=1)) for places in (matrices[:, :3, 3], photos))
    assert next(distances) == pytest.approx(next(distances), rel=0.02)

    parent.location.x += 5
    parent.rotation_euler.y += 1
    bpy.context.view_layer.update()
    assert np.abs(play(subject_of(parent), [7])[1] - MIDDLE).max() < 8


def test_an_orbit_frames_a_splat_that_has_no_capture():
    splat = pointcloud.to_object(random_splats(), "Splat")
    splat.location, splat.scale, splat.rotation_euler = (40, 0, 7), (9, 9, 9), (1, 2, 3)
    bpy.context.collection.objects.link(splat)
    assert not bpy.ops.splatsmith.orbit.poll()
    bpy.context.view_layer.objects.active = splat
    assert not bpy.ops.splatsmith.fly_through.poll()
    bpy.ops.splatsmith.orbit(angle=-1)

    points = np.array([splat.matrix_world @ point.co for point in splat.data.points])
    matrices, pixels = play(points, [1, 125, 250])
    assert 0.3 < np.percentile(np.abs(pixels / MIDDLE - 1).max(axis=2), 90) < 1
    assert turns(matrices, bpy.data.objects["Orbit"].matrix_world.translation).sum() == pytest.approx(-1, abs=1e-4)


def test_a_flight_follows_photos_whose_names_are_out_of_order_and_can_be_undone(parent):
    for camera, number in zip(tree.cameras_of(parent), np.random.default_rng(0).permutation(12), strict=True):
        camera[tree.PHOTO] = f"{number:03}.png"
    before = bpy.data.objects.keys(), bpy.context.scene.camera.name
    bpy.ops.ed.undo_push()
    bpy.ops.splatsmith.fly_through("EXEC_DEFAULT", True, length=100)

    matrices, pixels = play(centre := subject_of(parent), range(1, 101))
    steps = turns(matrices, centre)
    assert abs(steps.sum()) > 5
    assert (steps / steps.mean()).min() > 0.4
    assert np.abs(pixels - MIDDLE).max() < 60
    np.testing.assert_allclose(matrices[:, 2, 0], 0, atol=1e-3)

    bpy.ops.ed.undo()
    assert (bpy.data.objects.keys(), bpy.context.scene.camera.name) == before
    assert bpy.context.scene.frame_end == 250
