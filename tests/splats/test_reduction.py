from dataclasses import replace

import numpy as np
import pytest

from splatsmith.addon.splats import rays
from splatsmith.addon.splats.progress import followed
from splatsmith.addon.splats.reduction import reduced, reduction
from splatsmith.addon.splats.subsets import well_formed, with_sh_degree
from splatsmith.addon.splats.transform import joined
from splatsmith.tests.splats.rooms import in_units, looking, patterned, psnr, ring, room, sphere
from splatsmith.tests.splats.scenes import balls, random_splats

ROOM, HELD_OUT = room(), ring(3, start=0.3)
either_way = pytest.mark.parametrize("cameras", [ring(6), []], ids=["cameras", "none"])


@pytest.fixture(autouse=True)
def few_rays(monkeypatch):
    monkeypatch.setattr(rays, "HITS", 100_000)


@either_way
@pytest.mark.parametrize("antialiased", [False, True])
def test_a_third_of_the_splats_look_like_all(cameras, antialiased):
    splats = replace(ROOM, antialiased=antialiased)
    assert psnr(reduced(splats, 3300, cameras), splats, HELD_OUT) > 32


@either_way
@pytest.mark.parametrize("factor", [2.0**-20, 2.0**20])
def test_units_do_not_matter(cameras, factor):
    splats, moved = in_units(ROOM, cameras, factor)
    assert np.array_equal(reduction(splats, 7000, moved)[0], reduction(ROOM, 7000, cameras)[0])


def test_hidden_splats_give_way_first_however_large():
    splats = joined([patterned(0.3 * sphere(100), 0.1, 1.0), patterned(sphere(2000), 0.07, 0.9)])
    cameras = [looking(4 * place) for place in sphere(12)]
    assert (reduction(splats, 1500, cameras)[0] < 100).sum() < 40  # of 100, where 71% are kept in all


def test_what_no_camera_sees_is_kept_coarsely():
    splats = joined([ROOM, patterned(sphere(1000) + np.array([0, 0, 12]), 0.08)])
    above = [looking((4, 0, 12), (0, 0, 12))]
    assert psnr(reduced(splats, 6000, ring(6)), splats, above) > 25


@pytest.mark.parametrize("opacities", [[0.1, 0.3], [0.02, 0.03, 0.04, 0.05, 0.06, 0.3]], ids=["once", "in rounds"])
def test_twins_become_one_splat_with_every_band_mixed(opacities):
    splats = random_splats(len(opacities), size=0.2)
    splats.harmonics[:, 0] = splats.harmonics[0, 0] + 0.01 * splats.harmonics[:, 0]
    shape = {name: getattr(splats, name)[[0] * len(splats)] for name in ("positions", "scales", "rotations")}
    twins = replace(splats, **shape, opacities=np.array(opacities, np.float32))
    rows, one = reduction(twins, 1)
    assert rows.tolist() == [len(twins) - 1]
    assert one.harmonics[0] == pytest.approx(np.average(splats.harmonics, 0, opacities), abs=1e-5)
    assert np.sort(one.scales[0]) == pytest.approx(np.sort(twins.scales[0]), rel=1e-3)
    assert one.opacities[0] == pytest.approx(sum(opacities), rel=1e-3)


def test_where_blocks_end_does_not_matter(monkeypatch):
    splats = random_splats()
    rows, whole = reduction(splats, 100)
    monkeypatch.setattr("splatsmith.addon.splats.reduction.LONG_BLOCK_ROWS", 37)
    cut_rows, cut = reduction(splats, 100)
    assert np.array_equal(cut_rows, rows)
    assert cut.positions == pytest.approx(whole.positions, abs=1e-5)


@either_way
@pytest.mark.parametrize("count", [0, 1, 7, 299, 300, 1000])
def test_the_count_is_exact_and_the_input_untouched(cameras, count):
    splats, reports = random_splats(origin=np.array([1e6, 0, 0])), []
    with followed(lambda done, total: reports.append(done / total)):
        rows, result = reduction(splats, count, cameras)
    assert len(rows) == len(result) == min(count, 300)
    assert (np.diff(rows) > 0).all()
    assert well_formed(result).all()
    assert np.array_equal(result.origin, splats.origin)
    assert np.array_equal(splats.harmonics, random_splats().harmonics)
    assert not 0 < count < 300 or any(0 < share < 1 for share in reports)


@either_way
@pytest.mark.filterwarnings("error")
def test_wild_splats_spoil_no_others(cameras):
    splats = random_splats()
    splats.positions[0], splats.rotations[1], splats.scales[2] = np.nan, 0, np.inf
    splats.positions[3], splats.scales[4], splats.scales[5:9], splats.opacities[9:20] = 1e30, 1e30, 0, 0
    rows, result = reduction(splats, 100, cameras)
    assert rows.min() >= 3
    assert len(result) == 100
    assert well_formed(result).all()


@pytest.mark.filterwarnings("error")
def test_splats_in_one_place_and_cameras_that_see_nothing():
    splats = balls(np.ones((500, 3)), np.ones((500, 3)))
    result = reduced(splats, 10, [looking((9, 0, 0), (20, 0, 0))])
    assert result.positions == pytest.approx(np.ones((10, 3)))


@pytest.mark.parametrize(("degree", "terms"), [(0, 1), (1, 4), (2, 9), (3, 9)])
def test_lowering_the_degree_keeps_the_lower_bands(degree, terms):
    splats = random_splats(degree=2)
    assert np.array_equal(with_sh_degree(splats, degree).harmonics, splats.harmonics[:, :terms])
