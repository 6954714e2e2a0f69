import numpy as np
import pytest

from splatsmith.addon.splats import SH_CONSTANT
from splatsmith.addon.splats.colour import LUMINANCE, graded, linear_from_srgb
from splatsmith.addon.splats.harmonics import basis
from splatsmith.tests.splats.rooms import sphere
from splatsmith.tests.splats.scenes import balls, random_splats


def seen(splats):
    return 0.5 + basis(sphere(30), splats.sh_degree) @ splats.harmonics


def grey(level, **settings):
    return 0.5 + SH_CONSTANT * graded(balls([(0, 0, 0)], [level] * 3), **settings).harmonics[0, 0]


@pytest.mark.parametrize(
    ("before", "stops", "after"), [(0, 2, 0), (0.02, 1, 0.04), (0.5371, 1, 0.7354), (1, -1, 0.7354)]
)
def test_a_stop_doubles_linear_light(before, stops, after):
    assert grey(before, exposure=stops) == pytest.approx([after] * 3, abs=1e-4)


def test_highlights_gain_as_much_as_base_colours():
    splats = random_splats()
    bright = (seen(splats) > 0.1) & (splats.harmonics[:, :1] > -1)
    gains = linear_from_srgb(seen(graded(splats, exposure=1.5))[bright]) / linear_from_srgb(seen(splats)[bright])
    assert gains == pytest.approx(2**1.5, rel=1e-3)


def test_white_balance_shifts_grey_and_keeps_its_luminance():
    red, green, blue = light = linear_from_srgb(grey(0.5, temperature=1, tint=0.5))
    assert (red / blue, (red * blue) ** 0.5 / green) == pytest.approx((2, 2**0.5), rel=1e-4)
    assert light @ LUMINANCE == pytest.approx(0.21404, rel=1e-4)


def test_no_saturation_is_grey_from_every_side():
    splats = random_splats()
    assert seen(graded(splats, saturation=0)) == pytest.approx(
        (seen(splats) @ LUMINANCE)[..., None].repeat(3, 2), abs=1e-5
    )


@pytest.mark.parametrize("count", [0, 50])
def test_grading_can_be_taken_back_even_below_black_and_above_white(count):
    splats = random_splats(count)
    splats.harmonics[:, 0] *= 8
    for same in (graded(splats), graded(graded(splats, exposure=-3), exposure=3)):
        assert same.harmonics.dtype == np.float32
        assert same.harmonics == pytest.approx(splats.harmonics, abs=1e-4)
