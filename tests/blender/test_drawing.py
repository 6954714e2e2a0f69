from dataclasses import replace

import numpy as np
import pytest

from splatsmith.addon.blender.cameras import FLIP
from splatsmith.addon.blender.drawing import Display, Layer, Picture, Renderer, Style, View, sorting, upload
from splatsmith.addon.blender.drawing.slots import ROW
from splatsmith.addon.errors import InputError
from splatsmith.addon.splats.harmonics import basis
from splatsmith.addon.splats.transform import transformed
from splatsmith.tests.blender.offscreen import MIDDLE, VIEW, draw_triangles, layer, psnr, render
from splatsmith.tests.splats.scenes import MAPS, affine, balls, random_splats

RED, GREEN, BLUE = np.eye(3)
ORTHOGRAPHIC = View(replace(VIEW.camera, focal=(25, 27.5), orthographic=True), near=-50, far=50)


@pytest.mark.parametrize("name", MAPS)
def test_a_placed_object_looks_like_its_transformed_splats(renderer, name):
    splats = random_splats()
    placed = render(renderer, layer(splats, MAPS[name]))
    assert psnr(placed.colour, render(renderer, layer(transformed(splats, MAPS[name]))).colour) > 60
    assert psnr(placed.colour, render(renderer, layer(splats)).colour) < 25


@pytest.mark.parametrize("degree", range(5))
def test_every_degree_of_harmonics(renderer, degree):
    position = np.array([0.9, -0.6, 0.5])
    splats = replace(balls([position], [RED], size=1), harmonics=random_splats(1, degree).harmonics / 3)
    sight = position - VIEW.camera.position
    expected = 0.5 + basis(sight[None] / np.linalg.norm(sight), degree)[0] @ splats.harmonics[0]
    pixels = render(renderer, layer(splats))
    assert pixels.colour[MIDDLE] / pixels.alpha[MIDDLE] == pytest.approx(expected, abs=2e-3)


def test_orthographic_is_the_limit_of_a_long_lens(renderer):
    distant = VIEW.camera.camera_from_world.copy()
    distant[2, 3] = 4000
    long_lens = View(replace(VIEW.camera, focal=(100_000, 110_000), camera_from_world=distant), near=1, far=1e4)
    splats = layer(random_splats())
    assert (
        psnr(render(renderer, splats, view=ORTHOGRAPHIC).colour, render(renderer, splats, view=long_lens).colour) > 45
    )


def test_objects_and_instances_share_one_order(renderer):
    # Along the z axis, the nearest first: red, blue, red, blue and so on, in more instances than one dispatch takes.
    places = [affine(turn=(1, 0, 0, 0), shift=(0, 0, 1 - i / 100)) for i in range(200)]
    reds, blues = balls([(0, 0, 0)], [RED], opacity=0.02), balls([(0, 0, -0.005)], [BLUE], opacity=0.02)
    merged = balls([(0, 0, 1 - i / 200) for i in range(400)], [RED, BLUE] * 200, opacity=0.02)
    both = render(renderer, layer(reds, *places), layer(blues, *places))
    assert psnr(both.colour, render(renderer, layer(merged)).colour) > 70


def test_of_splats_at_one_depth_the_first_is_in_front(renderer):
    colour = render(renderer, layer(balls([(0, 0, 0)] * 3, [GREEN, RED, BLUE]))).colour[MIDDLE]
    assert colour == pytest.approx(GREEN, abs=0.02)


def test_a_cloud_in_several_parts(renderer, monkeypatch):
    splats = random_splats(1500, size=0.03)
    whole = render(renderer, layer(splats, *MAPS.values()))
    monkeypatch.setattr(upload, "PART", 600)
    assert psnr(render(renderer, layer(splats, *MAPS.values())).colour, whole.colour) > 70


def test_alpha_and_depth(renderer):
    pixels = render(renderer, layer(balls([(0, 0, 1), (0, 0, -1)], [RED, BLUE], size=0.2, opacity=0.5)))
    assert pixels.alpha[MIDDLE] == pytest.approx(0.75, abs=0.01)
    assert pixels.depth[MIDDLE] == pytest.approx((0.5 * 3 + 0.25 * 5) / 0.75, abs=0.01)
    assert (pixels.alpha[0, 0], pixels.depth[0, 0]) == (0, np.inf)


@pytest.mark.parametrize("view", [VIEW, ORTHOGRAPHIC], ids=["perspective", "orthographic"])
def test_an_occluder_hides_only_the_splats_behind_it(renderer, view):
    near, far = (balls([(0, 0, z)], [colour], size=1, opacity=0.5) for z, colour in ((0.01, RED), (-0.01, BLUE)))
    right_half = [(0, -9, 0), (9, 0, 0), (0, 9, 0)]
    cut = render(renderer, layer(near), layer(far), view=view, occluders=lambda: draw_triangles(right_half, view))
    assert cut.colour[:, 45:] == pytest.approx(render(renderer, layer(near), view=view).colour[:, 45:])
    assert cut.colour[:, :45] == pytest.approx(render(renderer, layer(near), layer(far), view=view).colour[:, :45])


def test_a_border_is_that_part_of_the_whole(renderer):
    splats = layer(random_splats())
    part = render(renderer, splats, view=replace(VIEW, border=(50, 10, 20, 30)))
    assert psnr(part.colour, render(renderer, splats).colour[10:40, 50:70]) > 60


def test_clipping(renderer):
    splats = layer(balls([(0, 0, 1), (0, 0, 0), (0, 0, -1)], [RED, GREEN, BLUE], size=1, opacity=0.5))
    colour = render(renderer, splats, view=replace(VIEW, near=3.5, far=4.5)).colour[MIDDLE]
    assert colour == pytest.approx(GREEN / 2, abs=0.01)


def test_a_scene_far_from_the_origin_is_steady(renderer):
    splats, away = random_splats(), np.array([5e5, 4e6, 0])
    view = replace(VIEW, camera=VIEW.camera.relative_to(-away))
    distant = render(renderer, layer(splats, affine(turn=(1, 0, 0, 0), shift=away)), view=view)
    assert psnr(distant.colour, render(renderer, layer(splats)).colour) > 70


@pytest.mark.parametrize("field", ["positions", "scales", "rotations", "opacities"])
def test_a_splat_that_is_not_a_number_is_left_out(renderer, field):
    splats = random_splats()
    values, opacities = getattr(splats, field).copy(), splats.opacities.copy()
    values[:20], opacities[:20] = np.nan, 0
    spoilt = render(renderer, layer(replace(splats, **{field: values})))
    assert psnr(spoilt.colour, render(renderer, layer(replace(splats, opacities=opacities))).colour) > 70


def test_nothing_to_draw_clears_the_picture(renderer):
    picture = Picture(*VIEW.size)
    for nothing in ([], [layer(random_splats(0))], [layer(balls([(0, 0, 9)], [RED]))]):
        renderer.draw(picture, [layer(random_splats())], VIEW)
        renderer.draw(picture, nothing, VIEW)
        assert not picture.read().alpha.any()


def test_too_many_instances_are_refused(renderer):
    forest = Layer(layer(random_splats(4000, 0)).splats, np.tile(np.eye(4), (10_000, 1, 1)))
    with pytest.raises(InputError, match="40,000,000 splats"):
        render(renderer, forest)


def test_displays(renderer):
    splats = balls([(0, 0, 0), (1, 0, 1), (-1, 0, -1)], [RED] * 3, size=0.2, opacity=0.6)
    points, ellipsoids, depth = (
        render(renderer, layer(splats, style=Style(display, point_radius=2)))
        for display in (Display.POINTS, Display.ELLIPSOIDS, Display.DEPTH)
    )
    assert set(np.unique(points.alpha)) == set(np.unique(ellipsoids.alpha)) == {0, 1}
    assert points.alpha.sum() == pytest.approx(3 * np.pi * 2**2, rel=0.2)
    assert ellipsoids.alpha[:, 34:56].sum() == pytest.approx(np.pi * 1.5**2 * 5 * 5.5, rel=0.1)
    near, middle, far = (depth.colour[34, x] / depth.alpha[34, x] for x in (78, 45, 25))
    assert near[1] > middle[1] + 0.3 > far[1] + 0.6


@pytest.mark.parametrize("view", [VIEW, ORTHOGRAPHIC], ids=["perspective", "orthographic"])
def test_a_view_survives_the_trip_through_blenders_matrices(view):
    again = View.from_matrices(FLIP @ view.camera.camera_from_world, view.clip_from_camera @ FLIP, *view.size)
    assert (*again.intrinsics, again.near, again.far) == pytest.approx((*view.intrinsics, view.near, view.far))


@pytest.mark.parametrize("count", [1, ROW, ROW + 1, 257 * ROW + 5])
@pytest.mark.parametrize("sorter", [sorting.DeviceSorter, sorting.HostSorter])
def test_sorting(renderer, sorter, count):
    assert sorting.sorts_correctly(sorter(), count)


def test_the_device_sorts_where_it_can(renderer):
    assert isinstance(sorting.checked_sorter(), sorting.DeviceSorter)


@pytest.mark.parametrize("fault", [("before == 0", "before == 1"), ("barrier();", "no such thing")])
def test_numpy_takes_over_from_a_faulty_sort(renderer, monkeypatch, fault):
    source = sorting.shaders.source
    with monkeypatch.context() as patch:
        patch.setattr(sorting.shaders, "source", lambda *names: source(*names).replace(*fault))
        sorter = sorting.checked_sorter()
    assert isinstance(sorter, sorting.HostSorter)
    splats = layer(random_splats(3000, size=0.03), *MAPS.values())
    assert np.array_equal(render(Renderer(sorter), splats).colour, render(renderer, splats).colour)
