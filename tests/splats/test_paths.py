from dataclasses import replace

import numpy as np
import pytest

from splatsmith.addon.splats import Camera
from splatsmith.addon.splats.paths import Orbit, look_at
from splatsmith.tests.splats.scenes import random_splats

UPS = [*np.eye(3), *-np.eye(3), np.array([0.6, 0, 0.8])]


def camera(pose):
    return Camera(100, 100, (100, 100), (50, 50), pose)


@pytest.mark.parametrize("up", UPS)
def test_an_orbit_is_found_again_from_its_cameras(up):
    orbit = Orbit(np.array([4e5, 5e6, 30]), up, distance=3, elevation=0.4, azimuth=1)
    cameras = [camera(orbit.camera_from_world(turns)) for turns in np.linspace(-0.2, 0.2, 9)]
    for each in cameras:
        centre, above = each.project(np.array([orbit.target, orbit.target + up]))
        assert (*centre, above[0]) == pytest.approx((50, 50, 50), abs=1e-3)
        assert above[1] < 50
    found = Orbit.among(cameras, up, guess=orbit.target + 1)
    assert found.target == pytest.approx(orbit.target, abs=0.01, rel=0)
    assert (found.distance, found.elevation, found.azimuth) == pytest.approx((3, 0.4, 1), abs=0.01)


def test_parallel_cameras_look_as_far_as_the_guess():
    eyes = [np.array([x, 0, 0.0]) for x in (-1, 0, 1)]
    cameras = [camera(look_at(eye, eye + UPS[1], UPS[2])) for eye in eyes]
    assert Orbit.among(cameras, UPS[2], guess=np.array([0, 7.0, 0])).target == pytest.approx((0, 7, 0), abs=1e-6)


def test_a_stray_splat_does_not_push_the_camera_away():
    splats = random_splats()
    strayed = replace(splats, positions=np.vstack([splats.positions[1:], [(1e4, 0, 0)]]))
    distances = [Orbit.around(each, UPS[2], 0.8).distance for each in (splats, strayed)]
    assert distances[1] == pytest.approx(distances[0], rel=0.05)
