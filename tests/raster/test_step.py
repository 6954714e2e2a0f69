"""Whole training steps, as recorded programs, against the oracle with torch's Adam."""

import numpy as np
import pytest
import torch

from splatsmith.addon.raster import Parameters
from splatsmith.addon.raster.canvas import Canvas
from splatsmith.addon.raster.loss import step_structs
from splatsmith.addon.raster.photo import DevicePhoto
from splatsmith.addon.raster.source import constant
from splatsmith.addon.raster.table import Table
from splatsmith.addon.raster.view import view_struct
from splatsmith.addon.training.model import Model
from splatsmith.addon.training.planning import Plan
from splatsmith.addon.training.presets import PAPER, STANDARD
from splatsmith.addon.training.stepper import Stepper
from splatsmith.tests import oracle
from splatsmith.tests.raster.scenes import NEAR, Scene, assert_close

SCENE = Scene(count=70, size=(30, 20), logits=(-2.0, 2.0), spread=0.9)
CAMERAS = [SCENE.camera.resized(*size) for size in [(6, 4), (15, 10), (30, 20), (21, 14)]]
PHOTOS = [np.random.default_rng(0).integers(256, size=(c.height, c.width, 3), dtype=np.uint8) for c in CAMERAS]


def train(device, pair_capacity=2000, recipe=PAPER, steps_taken=None):
    model = Model(device, Table.from_rows(SCENE.splats().rows().detach(), device))
    stepper = Stepper(model, recipe, Canvas(device, *SCENE.size))
    stepper.pair_capacity = pair_capacity
    photos = [DevicePhoto.of(pixels, None, device) for pixels in PHOTOS]
    steps = step_structs(photos)
    steps["view"] = np.concatenate([view_struct(camera, near=NEAR, sh_degree=3) for camera in CAMERAS])
    steps["rates"] = recipe.optimiser.rates(1 + np.arange(len(photos)), recipe.schedule_steps, extent=5.0)
    stepper.begin(Plan(steps, photos, []))
    for _ in range(steps_taken or stepper.steps_left):
        stepper.step()
    return model, stepper


def test_steps_match_autograd_and_adam(device):
    splats = SCENE.splats()
    leaves = [*splats[:4], *(part.detach().requires_grad_() for part in splats.harmonics.tensor_split([1], dim=1))]
    rates = [5 * 1.6e-4, 0.005, 0.001, 0.025, 0.0025, 0.0025 / 20]
    adam = torch.optim.Adam([{"params": leaf, "lr": rate} for leaf, rate in zip(leaves, rates, strict=True)], eps=1e-15)
    losses, pull = [], 0
    for camera, pixels in zip(CAMERAS, PHOTOS, strict=True):
        reference = oracle.render(Parameters(*leaves[:4], torch.cat(leaves[4:], 1)), camera, NEAR)
        reference.centres.retain_grad()
        losses.append(oracle.loss(reference.colour, torch.tensor(pixels / 255)))
        adam.zero_grad()
        losses[-1].backward()
        adam.step()
        pull = pull + (reference.centres.grad * torch.tensor([camera.width, camera.height]) / 2).norm(dim=1)

    model, stepper = train(device)
    errors = stepper.settle()
    assert 0.8 * errors.absolute + 0.2 * (1 - errors.similarity) == pytest.approx([x.item() for x in losses], rel=1e-3)
    assert_close("the pull", model.statistics.rows()[:, constant("PULL")].cpu(), pull, 1e-2)
    start = SCENE.splats().rows().detach()
    expected = Parameters(*leaves[:4], torch.cat(leaves[4:], 1)).rows().detach() - start
    actual = model.parameters.rows().cpu() - start
    # Adam's first steps follow the gradient's sign, so the few that are nearly zero may go either way.
    wrong = (actual - expected).abs() > 0.02 * expected.abs().amax(0)
    assert wrong.double().mean() < 0.005


def test_an_overflow_loses_no_step_and_makes_no_wrong_one(device):
    roomy, roomy_stepper = train(device)
    cramped, stepper = train(device, pair_capacity=75)
    assert 0 < stepper.steps_lost < len(CAMERAS)
    assert stepper.settle().absolute == pytest.approx(roomy_stepper.settle().absolute, rel=1e-5)
    assert stepper.steps_lost == 0
    torch.testing.assert_close(cramped.parameters.rows(), roomy.parameters.rows(), atol=2e-4, rtol=0)


def test_a_sparse_step_moves_what_shows_and_keeps_its_statistics(device):
    splats, camera = SCENE.splats(), CAMERAS[0]
    reference = oracle.render(splats, camera, NEAR)
    reference.unlimited.retain_grad()
    oracle.loss(reference.colour, torch.tensor(PHOTOS[0] / 255), STANDARD.ssim_weight).backward()
    shown = reference.weights.sum((1, 2))
    assert 0 < shown.count_nonzero() < SCENE.count
    unrest = (reference.unlimited.grad * reference.unlimited).abs().sum((1, 2))
    inverse = oracle.project(splats, camera, antialiased=False)[1].inverse()
    steepness = (inverse.diagonal(dim1=1, dim2=2).sum(1) / (2 * np.log(2))).sqrt()

    model, _ = train(device, recipe=STANDARD, steps_taken=1)
    moved = (model.parameters.rows().cpu() != splats.rows().float()).any(1)
    assert moved.tolist() == (shown > 0).tolist()
    statistics = model.statistics.rows().cpu()
    assert statistics[:, constant("VIEWS_SEEN")].tolist() == moved.tolist()
    assert_close("the weight", statistics[:, constant("PEAK_WEIGHT")], shown.detach(), 1e-3)
    expected = (unrest * steepness * camera.width * camera.height).detach()
    assert_close("the tug", statistics[:, constant("TUG")], expected, 1e-3)


def test_reordering_copies_splats_and_zeroes_new_ones(device):
    rows = torch.arange(70.0 * 5).view(70, 5)
    sources = torch.tensor([69, -1, 0, 0, 33] * 9)
    reordered = Table.from_rows(rows, device).reordered(sources.to(device.memory), device)
    assert torch.equal(reordered.rows().cpu(), rows[sources] * (sources >= 0)[:, None])
