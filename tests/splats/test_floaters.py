import numpy as np
import pytest

from splatsmith.addon.splats import rays
from splatsmith.addon.splats.floaters import find_floaters
from splatsmith.addon.splats.progress import followed
from splatsmith.addon.splats.subsets import subset
from splatsmith.addon.splats.transform import joined
from splatsmith.tests.splats.rooms import in_units, looking, patterned, ring, room, sphere
from splatsmith.tests.splats.scenes import balls, random_splats

ROOM = room()
SINGLES = patterned(3 * sphere(60)[:24], 0.04)
CLUMP = patterned(0.05 * sphere(30) + [0, 2, 0.1], 0.03)
either_way = pytest.mark.parametrize("cameras", [ring(), []], ids=["cameras", "none"])


@pytest.fixture(autouse=True)
def few_rays(monkeypatch):
    monkeypatch.setattr(rays, "HITS", 100_000)


@either_way
@pytest.mark.parametrize("factor", [1e-3, 1, 1e4])
def test_floaters_go_and_the_scene_and_its_sparse_sky_stay_in_any_units(cameras, factor):
    found = find_floaters(*in_units(joined([ROOM, SINGLES, CLUMP]), cameras, factor))
    assert not found[: len(ROOM)].any()
    assert found[len(ROOM) :].all()


@either_way
def test_a_wire_and_a_second_object_stay(cameras):
    wire = patterned(np.linspace((0, 0, 1), (1.5, 0, 2), 60), 0.015)
    lamp = patterned(0.2 * sphere(600) + [-1.5, 1.5, 0.8], 0.02)
    assert not find_floaters(joined([ROOM, wire, lamp]), cameras).any()


def test_cameras_tell_a_distant_lone_splat_from_a_floater():
    ground = subset(ROOM, slice(-150))
    star = patterned([(-40, 12, -2)], 0.3)
    assert find_floaters(joined([ground, star]))[-1]
    assert not find_floaters(joined([ground, star]), ring())[-1]


def test_a_cloud_on_a_lens_goes_though_it_is_too_large_for_a_clump():
    cameras = ring()
    cloud = patterned(0.04 * sphere(200) + 0.9 * cameras[0].position, 0.01, 0.02)
    splats = joined([ROOM, cloud])
    assert not find_floaters(splats).any()
    found = find_floaters(splats, cameras)
    assert found[len(ROOM) :].mean() > 0.9
    assert not found[: len(ROOM)].any()


def test_a_cloud_goes_if_one_camera_sees_it_and_stays_if_many_do():
    splats = joined([ROOM, patterned(0.2 * sphere(200) + [0, 0, 4], 0.03, 0.05)])
    above = [looking((3 * np.cos(angle), 3 * np.sin(angle), 5), (0, 0, 4)) for angle in range(6)]
    assert find_floaters(splats, ring() + above[:1])[len(ROOM) :].mean() > 0.9
    assert not find_floaters(splats, ring() + above)[len(ROOM) :].any()


def test_strength_sets_how_large_a_floater_can_be():
    splats = joined([ROOM, SINGLES, patterned(0.05 * sphere(150) + [0, 2, 0.1], 0.02)])
    assert [find_floaters(splats, strength=strength).sum() for strength in (0, 1, 2)] == [0, 24, 174]


@either_way
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [0, 1, 3, 300])
def test_a_handful_of_splats_are_not_each_others_floaters(cameras, count):
    assert find_floaters(random_splats(count), cameras).tolist() == [False] * count
    assert not find_floaters(balls(np.zeros((count, 3)), np.ones((count, 3))), cameras).any()


@either_way
@pytest.mark.filterwarnings("error")
def test_wild_splats_spoil_no_others(cameras):
    splats, reports = joined([SINGLES, ROOM]), []
    splats.positions[0], splats.rotations[1], splats.positions[2] = np.nan, 0, 1e30
    with followed(lambda done, total: reports.append(done / total)):
        found = find_floaters(splats, cameras)
    assert np.flatnonzero(found[3:]).tolist() == list(range(21))
    assert any(0 < share < 1 for share in reports)
