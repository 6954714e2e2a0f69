"""The fused loss against the oracle's."""

import numpy as np
import pytest
import torch

from splatsmith.addon.raster.canvas import Canvas
from splatsmith.addon.raster.launch import Structs
from splatsmith.addon.raster.loss import DevicePhoto, Loss
from splatsmith.tests import oracle
from splatsmith.tests.raster.scenes import assert_close


@pytest.mark.parametrize(("channels", "masked"), [(3, False), (4, False), (3, True), (4, True)])
def test_loss_and_gradient_match_the_oracle_as_the_size_changes(channels, masked, device):
    random = np.random.default_rng(0)
    canvas, step = Canvas(device, 50, 70), Structs.zeros("Step", device.memory)
    loss, counts = Loss(canvas, step, slots=1, ssim_weight=0.2), Structs.zeros("Counts", device.memory)
    for width, height in [(50, 70), (32, 16), (3, 2)]:
        pixels = random.integers(256, size=(height, width, channels), dtype=np.uint8)
        mask = (random.random((height, width)) > 0.3).astype(np.uint8) * 255 if masked else None
        photo, background = DevicePhoto(pixels, mask, device), random.random(3)
        planned = np.zeros(1, step.layout.dtype)
        planned["photo"], planned["view"]["background"] = photo.struct, background
        planned["view"]["width"], planned["view"]["height"] = width, height
        step.write(planned)
        canvas.picture.copy_(torch.tensor(random.random(canvas.picture.shape)))
        loss.clear()
        device.run([*loss.forward(counts), loss.backward(counts)])

        planes = canvas.picture[:4, :height, :width].permute(1, 2, 0).cpu().double().requires_grad_()
        levels, behind = torch.tensor(pixels / 255), torch.tensor(background)
        target = behind + (levels[..., 3:] if channels == 4 else 1) * (levels[..., :3] - behind)
        kept = torch.tensor(mask > 0)[..., None] if masked else 1
        rendered, target = (planes[..., :3] + planes[..., 3:] * behind) * kept, target * kept
        oracle.loss(rendered, target).backward()

        errors, difference = loss.errors(planned["view"]), (rendered - target).detach()
        assert errors.absolute[0] == pytest.approx(difference.abs().mean().item(), rel=1e-4)
        assert errors.squared[0] == pytest.approx(difference.square().mean().item(), rel=1e-4)
        assert errors.similarity[0] == pytest.approx(oracle.ssim(rendered, target).item(), abs=1e-5)
        gradient = canvas.gradient[:3, :height, :width].permute(1, 2, 0).cpu()
        assert_close("the gradient", gradient, planes.grad[..., :3], 1e-3)
