"""Scores on held-out photos, at 8 bits and over black."""

from dataclasses import dataclass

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
    for view in capture.split(holdout=True)[1]:
        photo = load_photo(view, max_size)
        on_device = DevicePhoto.of(photo.pixels, photo.mask, device)
        if not on_device.kept_share:
            continue
        colour = (
            renderer.render(photo.camera, NEAR_PER_EXTENT * capture.extent).colour.clamp(0, 1) * 255
        ).round() / 255
        errors = compare(colour, on_device, device).over_share(on_device.kept_share)
        scores.append((errors.psnr[0], errors.similarity[0], lpips(*as_compared(colour, photo)) if lpips else 0.0))
    if not scores:
        raise InputError(f"{capture.source}: the held-out photos are wholly masked, so there is nothing to score")
    psnr, ssim, distance = np.mean(scores, axis=0).tolist()
    return Score(psnr, ssim, len(scores), distance if lpips else None)


def compare(colour: torch.Tensor, photo: DevicePhoto, device: Device) -> Errors:
    height, width, _ = colour.shape
    canvas = Canvas(device, width, height)
    canvas.picture[COLOUR, :height, :width] = colour.permute(2, 0, 1)
    step, planned = Structs.zeros("Step", device.memory), step_structs([photo])
    step.write(planned)
    loss = Loss(canvas, step, slots=1, ssim_weight=0.0)
    device.run(loss.forward(Structs.zeros("Counts", device.memory)))
    return loss.errors(planned["view"])


def as_compared(colour: torch.Tensor, photo: Photo) -> tuple[torch.Tensor, torch.Tensor]:
    """The render and the photo over black, with ignored pixels black in both."""
    levels = torch.from_numpy(photo.pixels).to(colour) / 255
    kept = 1 if photo.mask is None else torch.from_numpy(photo.mask > 0).to(colour)[..., None]
    return colour * kept, levels[..., :3] * levels[..., 3:].prod(2, keepdim=True) * kept
