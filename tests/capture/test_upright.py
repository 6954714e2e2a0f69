import numpy as np
import pytest

from splatsmith.addon.capture.upright import estimate_up
from splatsmith.tests.synthetic import looking_at

TILT = looking_at((1, 2, 3))[:3, :3]  # any rotation: the model's world from a Z-up one


def rolled(degrees):
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]])


def arc(degrees, height):
    angles = np.radians(np.linspace(0, degrees, 40))
    return np.array([looking_at((np.cos(angle), np.sin(angle), height), (0, 0, 0))[:3, :3] for angle in angles])


def miss(rotations, orientation=1):
    up = estimate_up(rotations @ TILT.T, [orientation] * len(rotations), z_up_by_custom=True)
    return np.degrees(np.arccos(min(1, up @ TILT[:, 2])))


@pytest.mark.parametrize(("degrees", "height"), [(360, 0), (360, 30), (120, 1), (0, 0), (180, -0.5)])
def test_shaky_hands_and_a_few_sideways_photos(degrees, height):
    rolls = np.random.default_rng(0).normal(0, 2, 40)
    rolls[[5, 34]] = 90, -90
    assert miss(np.array([rolled(roll) for roll in rolls]) @ arc(degrees, height)) < 3


@pytest.mark.parametrize(("orientation", "roll"), [(3, 180), (6, 90), (8, -90)])
def test_exif_orientation_says_where_the_top_is(orientation, roll):
    rotations = rolled(roll) @ arc(360, 0.5)
    # EXIF 6 is shown turned clockwise, so the sky is at the left of the stored pixels.
    assert orientation != 6 or rotations[0][0, 2] < -0.5
    assert miss(rotations, orientation) < 1


def test_a_level_z_up_file_is_exactly_z_up_even_from_one_side():
    assert estimate_up(arc(5, 1), [1] * 40, z_up_by_custom=True).tolist() == [0, 0, 1]


@pytest.mark.parametrize("roll", [90, -90])
def test_portrait_photos_without_exif(roll):
    assert miss(rolled(roll) @ np.concatenate([arc(360, height) for height in (0.1, 0.6, 1.5)])) < 1
