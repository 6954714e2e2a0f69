import bpy
import numpy as np
import pytest

from splatsmith.addon.blender import cameras
from splatsmith.addon.errors import InputError
from splatsmith.tests.blender.projection import pixels_in_blender

pytestmark = pytest.mark.usefixtures("addon")

POINTS = np.random.default_rng(0).uniform(-1, 1, (20, 3))


@pytest.mark.parametrize("kind", ["PERSP", "ORTHO"])
@pytest.mark.parametrize("fit", ["AUTO", "HORIZONTAL", "VERTICAL"])
@pytest.mark.parametrize("frame", [(640, 400, 1.0), (400, 640, 0.9), (500, 400, 1.5)])
def test_both_directions_agree_with_blender(kind, fit, frame):
    render = bpy.context.scene.render
    cameras.set_frame(render, *frame)
    bpy.ops.object.camera_add(location=(7, -6, 5), rotation=(1.1, 0.1, 0.8))
    object = bpy.context.object
    object.scale = (2, 3, 4)
    object.data.type, object.data.sensor_fit = kind, fit
    object.data.shift_x, object.data.shift_y = 0.1, -0.07
    expected = pixels_in_blender(object, POINTS)

    camera = cameras.from_blender(object, render)
    np.testing.assert_allclose(camera.project(POINTS), expected, atol=0.01)

    copy = cameras.to_blender(camera, "Copy")
    bpy.context.collection.objects.link(copy)
    np.testing.assert_allclose(pixels_in_blender(copy, POINTS), expected, atol=0.01)


def test_a_panoramic_camera_is_refused():
    bpy.ops.object.camera_add()
    bpy.context.object.data.type = "PANO"
    with pytest.raises(InputError, match="perspective and orthographic"):
        cameras.from_blender(bpy.context.object, bpy.context.scene.render)
