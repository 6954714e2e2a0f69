"""Pictures and gradients against the oracle, on every build of the kernels."""

from dataclasses import replace

import pytest
import torch

from splatsmith.addon.raster import Parameters, Renderer, open_device, rasterize, self_test
from splatsmith.addon.raster.table import Table, splats_of
from splatsmith.tests import oracle
from splatsmith.tests.raster.scenes import NEAR, PLAIN, SCENES, assert_matches_oracle


def renderer_of(splats, device):
    return Renderer(splats_of(Table.from_rows(splats.rows().detach(), device)), device)


@pytest.mark.parametrize("name", SCENES)
def test_picture_and_gradients_match_the_oracle(name, device):
    assert_matches_oracle(SCENES[name], device)


def test_the_self_test_passes_and_a_wrong_device_fails_it(device, monkeypatch):
    self_test.check(device)
    run = device.run
    monkeypatch.setattr(device, "run", lambda launches: run([x for x in launches if x.kernel != "project_gradient"]))
    with pytest.raises(self_test.DeviceError, match="gradient of positions"):
        self_test.check(device)


def test_a_device_that_cannot_replay_fails_the_self_test(device, monkeypatch):
    record = device.record
    monkeypatch.setattr(device, "run", lambda launches: record(launches)())
    monkeypatch.setattr(device, "record", lambda launches: lambda: None)
    with pytest.raises(self_test.DeviceError, match="replayed picture"):
        self_test.check(device)


def test_a_job_is_not_held_to_the_memory_that_was_free_for_an_earlier_one(device):
    if device.memory.type != "cuda":
        pytest.skip("only a card's memory is limited")
    open_device("cuda").release_cache()
    torch.cuda.set_per_process_memory_fraction(0.0)  # as `free_bytes` does when the card is full
    assert not open_device("cuda").zeros(2**24).any()


@pytest.mark.parametrize("poison", [torch.nan, torch.inf, -torch.inf, 1e30])
def test_a_broken_splat_spoils_no_other(poison, device):
    good = replace(PLAIN, count=30).splats()
    broken = Parameters(*(tensor.detach()[:3].clone() for tensor in good))
    broken.positions[0], broken.log_scales[1], broken.rotations[2] = poison, abs(poison), poison * torch.inf
    both = Parameters(*map(torch.cat, zip(good, broken, strict=True)))
    pictures = [rasterize(splats, PLAIN.camera, device).colour for splats in (both, good)]
    torch.testing.assert_close(*pictures)
    torch.testing.assert_close(
        *(torch.autograd.grad(picture.sum(), good) for picture in pictures), atol=1e-3, rtol=1e-3
    )


def test_a_renderer_changes_size_and_hides_splats_behind_a_limit(device):
    splats = PLAIN.splats()
    renderer = renderer_of(splats, device)
    for size in [(30, 18), (45, 27), (15, 9)]:
        camera = PLAIN.camera.resized(*size)
        limit = torch.linspace(0.5, 4.5, size[0]).expand(size[::-1])
        expected = oracle.render(splats, camera, NEAR, depth_limit=limit)
        actual = renderer.render(camera, NEAR, limit.to(device.memory))
        assert (actual.colour.cpu() - expected.colour)[expected.sure].abs().max() < 1e-4


def test_a_small_picture_can_be_had_after_a_large_one_did_not_fit(device, monkeypatch):
    splats, small = replace(PLAIN, count=20, log_scales=(-2.0, -1.0)).splats(), PLAIN.camera.resized(15, 9)
    renderer = renderer_of(splats, device)
    monkeypatch.setattr(device, "free_bytes", lambda: 0)
    with pytest.raises(MemoryError):
        renderer.render(PLAIN.camera.resized(150, 90), NEAR)
    assert torch.equal(renderer.render(small, NEAR).colour, renderer_of(splats, device).render(small, NEAR).colour)


def test_wrong_shapes_are_refused(device):
    splats = PLAIN.splats()
    with pytest.raises(ValueError, match="rotations must have the shape"):
        rasterize(splats._replace(rotations=splats.positions), PLAIN.camera, device)
    with pytest.raises(ValueError, match="1, 4, 9 or 16"):
        rasterize(splats._replace(harmonics=splats.harmonics[:, :5]), PLAIN.camera, device)
