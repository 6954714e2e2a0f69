import numpy as np
import pytest

from splatsmith.addon.splats.flight import fly_through, route
from splatsmith.tests.synthetic import looking_at

RANDOM_ORDER = np.random.default_rng(0).permutation(60)


def arc(shake=0.0):
    """Three quarters of a circle, looking at its middle."""
    angles = np.linspace(0, 1.5 * np.pi, 60)
    eyes = np.c_[3 * np.cos(angles), 3 * np.sin(angles), np.ones(60)]
    eyes += np.random.default_rng(0).normal(0, shake, eyes.shape)
    return np.linalg.inv([looking_at(eye, (0, 0, 0)) for eye in eyes])


@pytest.mark.parametrize("order", [np.arange(60), RANDOM_ORDER, np.arange(60).repeat(2)])
def test_a_shaky_walk_becomes_an_even_arc(order):
    poses = fly_through(arc(shake=0.04)[order], 100, smoothing=0.3)
    places = poses[:, :3, 3]
    turns = np.diff(np.unwrap(np.arctan2(places[:, 1], places[:, 0])))
    np.testing.assert_allclose(np.abs(turns.sum()), 1.5 * np.pi, atol=0.05)
    np.testing.assert_allclose(turns, turns.mean(), rtol=0.15)
    np.testing.assert_allclose(np.hypot(*places[:, :2].T), 3, atol=0.08)
    assert np.abs(np.diff(places, 2, axis=0)).max() < 0.02
    np.testing.assert_allclose(poses, np.linalg.inv([looking_at(place, (0, 0, 0)) for place in places]), atol=0.03)


def test_photos_on_their_side_give_the_same_level_flight():
    on_side = np.array([[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    np.testing.assert_allclose(fly_through(arc() @ on_side, 20, 0.3), fly_through(arc(), 20, 0.3), atol=1e-9)


def test_a_drone_that_looks_straight_down_keeps_its_heading():
    poses = np.tile(np.diag([1.0, -1, -1, 1]), (5, 1, 1))
    poses[:, 1, 3] = np.arange(5)
    np.testing.assert_allclose(fly_through(poses, 5, 1), poses, atol=1e-9)


def test_one_camera_stands_still():
    np.testing.assert_allclose(fly_through(arc()[:1], 3, 0.3), arc()[[0, 0, 0]], atol=1e-9)


def test_a_path_that_crosses_itself_keeps_its_order():
    angles = np.linspace(0, 2 * np.pi, 50, endpoint=False)
    assert route(np.c_[np.cos(angles), np.sin(2 * angles)]).tolist() == list(range(50))
