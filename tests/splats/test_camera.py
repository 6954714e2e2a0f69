import numpy as np
import pytest

from splatsmith.addon.splats import Camera
from splatsmith.addon.splats.paths import look_at


@pytest.mark.parametrize("orthographic", [False, True])
@pytest.mark.parametrize("depths", [2.5, np.array([0.1, 3, 40])])
def test_unprojecting_gives_the_points_at_those_pixels_and_depths(orthographic, depths):
    pose = look_at(np.array([3.0, -2, 1]), np.zeros(3), np.eye(3)[2])
    camera, pixels = Camera(64, 48, (50, 70), (30, 20), pose, orthographic), np.array([(0, 0), (30, 20), (63.5, 7)])
    points = camera.unproject(pixels, depths)
    np.testing.assert_allclose(camera.project(points), pixels, atol=1e-9)
    np.testing.assert_allclose(points @ pose[2, :3] + pose[2, 3], depths)
