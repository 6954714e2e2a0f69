"""The sort and the tile lists."""

from dataclasses import replace

import pytest
import torch

from splatsmith.addon.raster.canvas import Canvas
from splatsmith.addon.raster.launch import Launch, Structs
from splatsmith.addon.raster.rasterizer import Rasterizer
from splatsmith.addon.raster.sort import radix_sort
from splatsmith.addon.raster.table import Table
from splatsmith.addon.raster.view import view_struct
from splatsmith.tests import oracle
from splatsmith.tests.raster.scenes import NEAR, PLAIN, SCENES


def rasterizer_of(scene, device, **options):
    view = Structs.zeros("View", device.memory)
    view.write(view_struct(scene.camera, near=NEAR, sh_degree=scene.sh_degree))
    table = Table.from_rows(scene.splats().rows().detach(), device)
    return Rasterizer(device, table, view, Canvas(device, *scene.size), **options)


@pytest.mark.parametrize(("count", "bits"), [(0, 5), (1, 1), (1000, 3), (9001, 13), (9001, 31)])
def test_the_sort_is_stable_and_drops_marked_keys(count, bits, device):
    keys = torch.randint(2**bits, (count + 50,), generator=torch.Generator().manual_seed(0), dtype=torch.int32)
    keys[3::7] = -1
    length, kept = device.zeros(1, dtype=torch.int32) + count, device.zeros(1, dtype=torch.int32)
    result = radix_sort(device, keys.to(device.memory, copy=True), None, length, bits, kept)
    device.run(result.launches)
    expected = keys[:count].sort(stable=True)
    assert result.values[: int(kept)].tolist() == expected.indices[expected.values >= 0].tolist()
    assert result.keys[: int(kept)].tolist() == expected.values[expected.values >= 0].tolist()


def test_a_sum_too_large_for_an_int_saturates(device):
    table, totals = device.zeros(2, 500, dtype=torch.int32) + 2**25, device.zeros(2, dtype=torch.int32)
    table[1] = 3
    device.run([Launch("scan_rows", 2, table=table, columns=500, totals=totals)])
    assert totals.tolist() == [2**31 - 1, 1500]
    assert table[1].tolist() == list(range(0, 1500, 3))


LISTED = {
    "mixed sizes": replace(PLAIN, size=(100, 70), log_scales=(-4.0, -0.5)),
    "columns of more tiles than lanes": replace(PLAIN, count=6, size=(20, 600), log_scales=(1.0, 2.5), logits=(0, 2)),
}


@pytest.mark.parametrize("name", LISTED)
def test_tile_lists_hold_the_splats_that_touch_them_and_hardly_another(name, device):
    scene = LISTED[name]
    rasterizer = rasterizer_of(scene, device)
    rasterizer.draw()
    tile = device.shape.tile_height, device.shape.tile_width
    reached = oracle.render(scene.splats(), scene.camera, NEAR).reached.float()
    touched = torch.nn.functional.max_pool2d(reached, tile, ceil_mode=True).mT.flatten(1).bool()

    pairs, lists = int(rasterizer.counts.number("pairs")), rasterizer.lists
    listed = torch.zeros_like(touched)
    listed[lists["pair_splats"][:pairs].cpu(), lists["pair_tiles"][:pairs].cpu()] = True
    assert listed.sum() == pairs
    assert listed[touched].all()
    assert pairs < 1.02 * touched.sum()  # an ellipse can slip between the centres of pixels


@pytest.mark.parametrize("miscount", [-1, 3])
def test_a_splat_fills_exactly_the_places_that_were_counted_for_it(miscount, device):
    right, wrong = rasterizer_of(PLAIN, device), rasterizer_of(PLAIN, device, pair_capacity=5000)
    right.draw()
    device.run(wrong.forward[:1])
    wrong._tile_counts += miscount
    device.run(wrong.forward[1:])
    pairs = int(wrong.counts.number("pairs"))
    owners, counts = wrong.lists["pair_splats"][:pairs].unique(return_counts=True)
    assert torch.equal(counts.int(), wrong._tile_counts[owners])
    assert miscount < 0 or torch.allclose(wrong.canvas.picture, right.canvas.picture, atol=2e-4)


def test_a_picture_that_overflows_is_empty_until_the_buffers_have_grown(device):
    roomy, cramped = rasterizer_of(PLAIN, device), rasterizer_of(PLAIN, device, pair_capacity=40)
    roomy.draw()
    device.run(cramped.forward)
    assert not cramped.canvas.picture[:3].any()
    assert cramped.recover()
    device.run(cramped.forward)
    assert not cramped.recover()
    assert torch.equal(cramped.canvas.picture, roomy.canvas.picture)


def test_a_dense_tile_is_shared_out(device, monkeypatch):
    monkeypatch.setattr(device, "grain", replace(device.grain, cuts=64, shortest_segment=16))
    rasterizer = rasterizer_of(SCENES["thousands in one tile"], device)
    rasterizer.draw()
    assert int(rasterizer.counts.number("segment_length")) < int(rasterizer.counts.number("pairs")) / 60


def test_an_8k_frame(device):
    if "emulated" in device.description:
        pytest.skip("too slow as fibres")
    scene = replace(PLAIN, count=12, log_scales=(-3.0, -1.0))
    camera, corner = scene.camera.resized(7680, 4320), (7680 - 3000, 4320 - 2000)
    rasterizer = rasterizer_of(scene, device)
    rasterizer = Rasterizer(device, rasterizer.parameters, rasterizer.view, Canvas(device, 7680, 4320))
    rasterizer.view.write(view_struct(camera, near=NEAR, sh_degree=3))
    rasterizer.draw()

    centres, covariances, opacities, _, _ = oracle.project(scene.splats(), camera, antialiased=False)
    for x, y in [(0, 0), corner, (7679, 4319), *centres.long().clamp(min=0).minimum(torch.tensor(corner)).tolist()]:
        offsets = (torch.tensor([x, y]) + 0.5 - centres)[..., None]
        alpha = (opacities * torch.exp(-0.5 * offsets.mT @ covariances.inverse() @ offsets)[:, 0, 0]).clamp(max=0.99)
        expected = (1 - alpha * (alpha >= 1 / 255)).prod().item()
        assert float(rasterizer.canvas.picture[3, y, x]) == pytest.approx(expected, abs=1e-4)
