"""Going on from an edited splat."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from splatsmith.addon.errors import InputError
from splatsmith.addon.raster import Renderer
from splatsmith.addon.settings import TrainSettings
from splatsmith.addon.splats.subsets import subset
from splatsmith.addon.training import Trainer, draft_for_refining, evaluate, refining
from splatsmith.addon.training.presets import draft_settings_for, recipe_for
from splatsmith.addon.training.refining import _blurred
from splatsmith.tests.synthetic import BALLS

SETTINGS = TrainSettings(steps=200, holdout=True)


def finished(trainer):
    while trainer.step < trainer.total_steps:
        trainer.advance()
    return trainer.splats()


@pytest.fixture(scope="module")
def trained(capture, device):
    return finished(Trainer(capture, replace(SETTINGS, steps=500), device))


@pytest.fixture(scope="module")
def refiner(capture, device):
    draft = draft_for_refining(capture, SETTINGS, device, lambda *_: None)
    return lambda edited: refining(edited, draft, capture, SETTINGS, device)


@pytest.mark.parametrize("on_gpu", [False, True])
@pytest.mark.parametrize("photos", [3, 50, 300, 600, 3000])
def test_only_a_short_run_gets_a_rough_draft(photos, on_gpu):
    whole = recipe_for(TrainSettings("draft"), photos, 1e6, on_gpu).steps
    usual, short = (draft_settings_for(TrainSettings(steps=steps), photos, on_gpu) for steps in (0, 20))
    assert (usual.steps, usual.max_size) == (whole, 800)
    assert (short.steps, short.max_size) == (100, 400)


def test_a_thinned_splat_recovers_and_keeps_its_count_and_degree(trained, capture, device, refiner):
    thinned = replace(subset(trained, slice(None, None, 2)), harmonics=trained.harmonics[::2, :4])
    refined = finished(refiner(thinned))
    assert evaluate(refined, capture, device, 64).psnr > evaluate(thinned, capture, device, 64).psnr + 2
    assert len(refined) <= len(thinned)
    assert refined.sh_degree == 1


def test_what_was_cropped_away_stays_empty(trained, capture, device, refiner):
    cropped = subset(trained, trained.positions[:, 0] < 0)
    refined = finished(refiner(cropped))
    for view in capture.views[::5]:
        before, after = (Renderer(each, device).render(view.camera, 0.2).alpha for each in (cropped, refined))
        assert after[before < 0.02].mean() < 0.01


def test_what_was_cut_from_the_front_is_not_painted_on_what_lies_behind(trained, capture, device, refiner):
    centre, radius, _ = BALLS[1]
    edited = subset(trained, np.linalg.norm(trained.positions - centre, axis=1) > 2 * radius)

    def greenness(splats):
        colours = [Renderer(splats, device).render(view.camera, 0.2).colour.numpy() for view in capture.views[::3]]
        return sum((colour[..., 1] - colour[..., ::2].max(2)).clip(min=0).sum() for colour in colours)

    assert greenness(finished(refiner(edited))) < 0.2 * greenness(trained)


@pytest.mark.parametrize("reach", [0, 3, 40])
def test_the_blur_is_a_mean_over_the_pixels_in_reach(reach):
    plane = torch.rand(20, 31, generator=torch.Generator().manual_seed(0))
    expected = torch.nn.functional.avg_pool2d(plane[None], 2 * reach + 1, 1, reach, count_include_pad=False)[0]
    torch.testing.assert_close(_blurred(plane, reach), expected)


def test_a_splat_from_elsewhere_is_refused(trained, refiner):
    with pytest.raises(InputError, match="does not line up"):
        refiner(replace(trained, origin=np.full(3, 100.0)))


def test_a_checkpoint_belongs_to_the_splat_that_was_refined(trained, capture, device, refiner, tmp_path):
    refiner(trained).save_checkpoint(tmp_path / "checkpoint")
    with pytest.raises(InputError, match="started from other splats"):
        Trainer(capture, SETTINGS, device).load_checkpoint(tmp_path / "checkpoint")
