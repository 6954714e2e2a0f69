"""A training loop around gsplat's rasteriser and its default strategy, with the rates of its default recipe."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.functional import conv2d

from splatsmith.addon.capture import Photo
from splatsmith.addon.raster import Parameters
from splatsmith.addon.splats import Camera, Splats

from .peers import over_black

RATES = {"means": 1.6e-4, "scales": 5e-3, "quats": 1e-3, "opacities": 5e-2, "sh0": 2.5e-3, "shN": 2.5e-3 / 20}
POSITION_DECAY = 0.01  # over the run
STEPS_PER_SH_DEGREE = 1000
SSIM_WEIGHT = 0.2


def parameters_of(splats: Splats, where: torch.device) -> Parameters:
    positions, scales, rotations, opacities, harmonics = (
        torch.tensor(array, device=where)
        for array in (splats.positions, splats.scales, splats.rotations, splats.opacities, splats.harmonics)
    )
    tensors = positions, scales.clamp(min=1e-30).log(), rotations, opacities.logit(eps=1e-7), harmonics
    return Parameters(*(tensor.contiguous().requires_grad_() for tensor in tensors))


def camera_arguments(camera: Camera, where: torch.device) -> dict[str, Any]:
    (fx, fy), (cx, cy) = camera.focal, camera.principal_point
    return {
        "viewmats": torch.tensor(camera.camera_from_world[None], dtype=torch.float32, device=where),
        "Ks": torch.tensor([[[fx, 0, cx], [0, fy, cy], [0, 0, 1]]], dtype=torch.float32, device=where),
        "width": camera.width,
        "height": camera.height,
    }


def render(gsplat: Any, splats: Parameters, camera: dict[str, Any], sh_degree: int) -> tuple[torch.Tensor, Any]:
    """The picture (height, width, 3), and what the strategy wants to know of it."""
    positions, log_scales, rotations, logits, harmonics = splats
    pictures, _, facts = gsplat.rasterization(
        positions, rotations, log_scales.exp(), logits.sigmoid(), harmonics, **camera, sh_degree=sh_degree, packed=False
    )
    return pictures[0], facts


class Loop:
    def __init__(
        self, gsplat: Any, splats: Splats, photos: Sequence[Photo], extent: float, steps: int, where: torch.device
    ) -> None:
        self._gsplat, self._extent, self._steps, self._origin = gsplat, extent, steps, splats.origin
        self._cameras = [camera_arguments(photo.camera.relative_to(splats.origin), where) for photo in photos]
        self.photos = [torch.tensor(over_black(photo), device=where) for photo in photos]
        *others, harmonics = parameters_of(splats, where)
        tensors = zip(RATES, [*others, harmonics[:, :1], harmonics[:, 1:]], strict=True)
        self._parameters = {name: torch.nn.Parameter(tensor.detach().contiguous()) for name, tensor in tensors}
        self._optimizers = {
            name: torch.optim.Adam([self._parameters[name]], rate, eps=1e-15, fused=True)
            for name, rate in RATES.items()
        }
        self.strategy = gsplat.DefaultStrategy()
        self.strategy.check_sanity(self._parameters, self._optimizers)
        self._state = self.strategy.initialize_state(scene_scale=extent)
        random = np.random.default_rng(0)
        self._order = itertools.chain.from_iterable(random.permutation(len(photos)) for _ in itertools.count())
        window = torch.exp(-0.5 * (torch.arange(-5, 6, device=where) / 1.5) ** 2)
        self._window = (window / window.sum()).repeat(12, 1, 1, 1)

    def _joined(self) -> Parameters:
        *others, constant, rest = (self._parameters[name] for name in RATES)
        return Parameters(*others, torch.cat([constant, rest], 1))

    def step(self, number: int) -> None:
        index, decay = next(self._order), POSITION_DECAY ** (number / self._steps)
        self._optimizers["means"].param_groups[0]["lr"] = RATES["means"] * self._extent * decay
        picture, facts = render(
            self._gsplat, self._joined(), self._cameras[index], min(number // STEPS_PER_SH_DEGREE, 3)
        )
        context = self._parameters, self._optimizers, self._state, number, facts
        self.strategy.step_pre_backward(*context)
        self.loss(picture, self.photos[index]).backward()  # type: ignore[no-untyped-call]
        for optimizer in self._optimizers.values():
            optimizer.step()
            optimizer.zero_grad()
        self.strategy.step_post_backward(*context, packed=False)

    def loss(self, picture: torch.Tensor, photo: torch.Tensor) -> torch.Tensor:
        a, b = picture.permute(2, 0, 1), photo.permute(2, 0, 1) / 255
        planes = torch.cat([a, b, a * a + b * b, a * b])[None]
        blurred = conv2d(conv2d(planes, self._window, groups=12), self._window.transpose(2, 3), groups=12)
        mean_a, mean_b, squares, product = blurred[0].chunk(4)
        both, each = 2 * mean_a * mean_b, mean_a**2 + mean_b**2
        similarity = (both + 0.01**2) * (2 * product - both + 0.03**2) / ((each + 0.01**2) * (squares - each + 0.03**2))
        return torch.lerp((a - b).abs().mean(), 1 - similarity.mean(), SSIM_WEIGHT)

    @torch.no_grad()
    def splats(self) -> Splats:
        positions, log_scales, rotations, logits, harmonics = self._joined()
        tensors = positions, log_scales.exp(), torch.nn.functional.normalize(rotations), logits.sigmoid(), harmonics
        return Splats(*(tensor.detach().cpu().numpy() for tensor in tensors), origin=self._origin)
