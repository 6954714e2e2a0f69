"""Scores on held-out photos, at 8 bits and over black."""

from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import torch

from ..capture import Capture, Photo, load_photo
from ..errors import InputError
from ..raster import Device, Renderer
from ..raster.canvas import COLOUR, Canvas
from ..raster.launch import Structs
from ..raster.loss import Errors, Loss, step_structs
from ..raster.photo import DevicePhoto
from ..splats import Splats
from ..splats.blocks import in_parallel
from .perceptual import Lpips
from .recipe import NEAR_PER_EXTENT


@dataclass(frozen=True)
class Score:
    psnr: float
    ssim: float
    views: int
    lpips: float | None = None


def evaluate(splats: Splats, capture: Capture, device: Device, max_size: int, with_lpips: bool = False) -> Score:
    lpips = Lpips.pretrained(device.memory) if with_lpips else None
    renderer, scores = Renderer(splats, device), []
    comparer = lru_cache(maxsize=1)(partial(Comparer, device))
    for photo in in_parallel(partial(load_photo, max_size=max_size), capture.split(holdout=True)[1]):
        on_device = DevicePhoto.of(photo.pixels, photo.mask, device)
        if not on_device.kept_share:
            continue
        colour = (
            renderer.render(photo.camera, NEAR_PER_EXTENT * capture.extent).colour.clamp(0, 1) * 255
        ).round() / 255
        errors = comparer(photo.camera.width, photo.camera.height).compare(colour, on_device)
        errors = errors.over_share(on_device.kept_share)
        scores.append((errors.psnr[0], errors.similarity[0], lpips(*as_compared(colour, photo)) if lpips else 0.0))
    if not scores:
        raise InputError(f"{capture.source}: the held-out photos are wholly masked, so there is nothing to score")
    psnr, ssim, distance = np.mean(scores, axis=0).tolist()
    return Score(psnr, ssim, len(scores), distance if lpips else None)


class Comparer:
    """For pictures of one size. Its buffers take longer to make than a comparison does."""

    def __init__(self, device: Device, width: int, height: int) -> None:
        self._canvas, self._step = Canvas(device, width, height), Structs.zeros("Step", device.memory)
        self._loss = Loss(self._canvas, self._step, slots=1, ssim_weight=0.0)

    def compare(self, colour: torch.Tensor, photo: DevicePhoto) -> Errors:
        canvas, planned = self._canvas, step_structs([photo])
        canvas.picture[COLOUR, : canvas.height, : canvas.width] = colour.permute(2, 0, 1)
        self._step.write(planned)
        self._loss.clear()
        canvas.device.run(self._loss.forward(Structs.zeros("Counts", canvas.device.memory)))
        return self._loss.errors(planned["view"])


def as_compared(colour: torch.Tensor, photo: Photo) -> tuple[torch.Tensor, torch.Tensor]:
    """The render and the photo over black, with ignored pixels black in both."""
    levels = torch.from_numpy(photo.pixels).to(colour) / 255
    kept = 1 if photo.mask is None else torch.from_numpy(photo.mask > 0).to(colour)[..., None]
    return colour * kept, levels[..., :3] * levels[..., 3:].prod(2, keepdim=True) * kept
