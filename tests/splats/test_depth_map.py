import numpy as np
import pytest

from splatsmith.addon.splats import Camera, depth_map

NEAR = 0.3


def cast_rays(corners, camera):
    """Solves for where each pixel's ray meets each triangle."""
    across = (np.indices((camera.width, camera.height)).T + 0.5 - camera.principal_point) / camera.focal
    across = np.dstack([across, np.zeros(across.shape[:2])])
    starts, directions = (across, 0 * across) if camera.orthographic else (0 * across, across)
    directions = directions + np.array([0, 0, 1])
    depths = np.full(across.shape[:2], np.inf)
    for a, b, c in corners:
        systems = np.stack(np.broadcast_arrays(b - a, c - a, -directions), axis=-1)
        u, v, depth = np.linalg.solve(systems, (starts - a)[..., None])[..., 0].transpose(2, 0, 1)
        depths = np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (depth > NEAR), np.minimum(depths, depth), depths)
    return depths


def drawn(corners, camera):
    depths = np.full((camera.height, camera.width), np.inf, np.float32)
    depth_map.draw_depths(depths, np.array(corners, float).reshape(-1, 3, 3), camera, NEAR)
    return depths


@pytest.mark.parametrize("orthographic", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_depths_are_those_of_ray_casting(orthographic, seed, monkeypatch):
    monkeypatch.setattr(depth_map, "BATCH", 50)
    camera = Camera(40, 30, (12, 14), (18, 16), np.eye(4), orthographic)
    corners = np.random.default_rng(seed).normal((0, 0, 1), 1.5, (8, 3, 3))  # many reach behind the camera
    wanted = cast_rays(corners, camera)
    assert np.isfinite(wanted).mean() > 0.05
    np.testing.assert_allclose(drawn(corners, camera), wanted, rtol=1e-5)


def test_a_square_has_no_crack_and_what_has_no_area_draws_nothing():
    camera = Camera(8, 8, (8, 8), (4, 4), np.eye(4))
    a, b, c, d = (-1, -1, 2), (1, -1, 2), (1, 1, 2), (-1, 1, 2)
    assert (drawn([a, b, c, a, c, d], camera) == 2).all()
    assert np.isinf(drawn([a, c, c, a, b, (np.nan, 0, 1)], camera)).all()
    assert np.isinf(drawn([], camera)).all()
