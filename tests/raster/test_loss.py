"""The fused loss against the oracle's."""

import numpy as np
import pytest
import torch

from splatsmith.addon.raster.canvas import Canvas
from splatsmith.addon.raster.launch import Structs
from splatsmith.addon.raster.loss import Loss, step_structs
from splatsmith.addon.raster.photo import DevicePhoto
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
        photo, background = DevicePhoto.of(pixels, mask, device), random.random(3)
        planned, gain, vignette = step_structs([photo]), random.uniform(0.6, 0.95, 3), -0.3
        planned["view"]["background"], planned["exposure"] = background, (gain, vignette)
        step.write(planned)
        canvas.picture.copy_(torch.tensor(random.random(canvas.picture.shape)))
        loss.clear()
        device.run([*loss.forward(counts), loss.backward(counts)])

        planes = canvas.picture[:4, :height, :width].permute(1, 2, 0).cpu().double().requires_grad_()
        levels, behind = torch.tensor(pixels / 255), torch.tensor(background)
        y, x = (2 * torch.arange(size, dtype=torch.float64) + 1 - size for size in (height, width))
        rho = ((x**2 + y[:, None] ** 2) / (width**2 + height**2))[..., None]
        alpha, exposure = levels[..., 3:].prod(2, keepdim=True), torch.tensor(gain) * (1 + vignette * rho)
        target = behind + alpha * (levels[..., :3] / exposure - behind)
        kept = torch.tensor(mask > 0)[..., None] if masked else 1
        rendered, target = (planes[..., :3] + planes[..., 3:] * behind) * kept, target * kept
        oracle.loss(rendered, target).backward()

        errors, difference = loss.errors(planned["view"]), (rendered - target).detach()
        assert errors.absolute[0] == pytest.approx(difference.abs().mean().item(), rel=1e-4)
        assert errors.squared[0] == pytest.approx(difference.square().mean().item(), rel=1e-4)
        assert errors.similarity[0] == pytest.approx(oracle.ssim(rendered, target).item(), abs=1e-5)
        telling = (levels[..., :3] <= 0.98) & (alpha > 0.98)
        for sums, values in (errors.brightness[0], rendered.detach()), (errors.excess[0], -difference):
            expected = [(values * telling * rho**power).mean((0, 1)) / 3 for power in range(sums.shape[1])]
            np.testing.assert_allclose(sums, torch.stack(expected, 1), atol=1e-5)
        gradient = canvas.gradient[:3, :height, :width].permute(1, 2, 0).cpu()
        assert_close("the gradient", gradient, planes.grad[..., :3], 1e-3)
