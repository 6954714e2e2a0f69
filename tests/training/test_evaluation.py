"""The scores, against independent implementations."""

import warnings

import numpy as np
import pytest
import torch

from splatsmith.addon.capture import load_photo
from splatsmith.addon.raster import Renderer
from splatsmith.addon.settings import TrainSettings
from splatsmith.addon.training import Trainer, evaluate
from splatsmith.addon.training.perceptual import Lpips
from splatsmith.tests import oracle


def test_psnr_and_ssim_are_the_means_over_every_eighth_photo(capture, device):
    splats, scores = Trainer(capture, TrainSettings(), device).splats(), []
    for view in capture.views[::8]:
        photo = torch.tensor(load_photo(view, 64).pixels / 255)
        colour = Renderer(splats, device).render(view.camera, near=0.04 * capture.extent).colour.double()
        colour = (255 * colour.clamp(0, 1)).round() / 255
        scores.append((-10 * (colour - photo).square().mean().log10(), oracle.ssim(colour, photo)))
    score = evaluate(splats, capture, device, 64)
    assert (score.psnr, score.ssim, score.views) == pytest.approx((*np.mean(scores, 0), 5), abs=1e-4)


def test_lpips_is_the_packages_own_on_the_same_backbone(monkeypatch):
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")  # the package cannot load its own heads otherwise
    import lpips

    torch.manual_seed(0)
    with warnings.catch_warnings(action="ignore"):
        theirs = lpips.LPIPS(net="vgg", pnet_rand=True, verbose=False)  # a random backbone needs no download
    backbone = {f"features.{name.partition('.')[2]}": value for name, value in theirs.net.state_dict().items()}
    first, second = torch.rand(2, 40, 56, 3)
    expected = theirs(*(picture.permute(2, 0, 1)[None] for picture in (first, second)), normalize=True).item()
    assert Lpips(backbone, torch.device("cpu"))(first, second) == pytest.approx(expected, rel=1e-4)
