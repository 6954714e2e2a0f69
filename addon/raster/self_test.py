"""A short check, on first use, that a device draws, differentiates and replays correctly."""

import numpy as np
import torch

from ..splats import SH_CONSTANT, Camera
from .device import Device, DeviceError
from .function import Parameters, rasterize
from .renderer import Renderer
from .table import Table, splats_of

SPLATS = 700  # enough for several chunks of the sort and several segments a tile on a GPU
TOLERANCE = 0.01  # loose, since rounding may tip a splat over the alpha cut-off
CAMERA = Camera(21, 13, (10.0, 10.0), (10.5, 6.5), np.eye(4), orthographic=True)


def expected_colour(splats: Parameters) -> torch.Tensor:
    """Upright splats under an orthographic camera, for which the picture is a short formula."""
    order = splats.positions[:, 2].argsort()
    centres = splats.positions[order, :2] * torch.tensor(CAMERA.focal) + torch.tensor(CAMERA.principal_point)
    variances = (splats.log_scales[order, :2].exp() * torch.tensor(CAMERA.focal)) ** 2 + 0.3
    across, down = (
        torch.exp(-0.5 * (torch.arange(size) + 0.5 - centres[:, axis, None]) ** 2 / variances[:, axis, None])
        for axis, size in enumerate((CAMERA.width, CAMERA.height))
    )
    alpha = splats.opacity_logits[order, None, None].sigmoid() * down[:, :, None] * across[:, None, :]
    alpha = alpha * (alpha >= 1 / 255)
    weights = alpha / (1 - alpha) * torch.cumprod(1 - alpha, 0)
    return torch.einsum("nyx,nc->yxc", weights, 0.5 + SH_CONSTANT * splats.harmonics[order, 0])


def compare(name: str, actual: torch.Tensor, expected: torch.Tensor) -> None:
    error = float((actual - expected).norm() / expected.norm())
    if not error < TOLERANCE:
        raise DeviceError(f"its self-test failed: the {name} is off by {error:.0%}")


def check(device: Device) -> None:
    generator = torch.Generator().manual_seed(0)

    def between(low: float, high: float, *size: int) -> torch.Tensor:
        return (low + (high - low) * torch.rand(size, generator=generator)).requires_grad_()

    splats = Parameters(
        positions=between(-1, 1, SPLATS, 3) + torch.tensor([0, 0, 3]),
        log_scales=between(-2, -0.5, SPLATS, 3),
        rotations=torch.eye(4)[:1].expand(SPLATS, 4),
        opacity_logits=between(-4.5, -3, SPLATS),
        harmonics=between(-1, 1, SPLATS, 1, 3),
    )
    varied = [tensor for tensor in splats if tensor.requires_grad]
    weights = between(-1, 1, CAMERA.height, CAMERA.width, 3).detach()
    actual, expected = (
        [colour.detach(), *torch.autograd.grad((colour * weights).sum(), varied)]
        for colour in (rasterize(splats, CAMERA, device).colour.cpu(), expected_colour(splats))
    )
    names = ["picture", *(f"gradient of {name}" for name in Parameters._fields if name != "rotations")]
    for name, got, wanted in zip(names, actual, expected, strict=True):
        compare(name, got, wanted)
    # Like training, and unlike `rasterize`, a renderer runs a recorded program: on a GPU, a CUDA graph.
    renderer = Renderer(splats_of(Table.from_rows(splats.rows().detach(), device)), device)
    compare("replayed picture", renderer.render(CAMERA).colour.cpu(), expected[0])
