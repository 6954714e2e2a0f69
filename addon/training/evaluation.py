"""PSNR and SSIM on held-out photos, at 8 bits and over black."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..capture import Capture, View, load_photo
from ..raster import Device, Picture, Renderer
from ..raster.canvas import COLOUR, Canvas
from ..raster.launch import Structs
from ..raster.loss import DevicePhoto, Errors, Loss
from ..splats import Splats
from .recipe import NEAR_PER_EXTENT


@dataclass(frozen=True)
class Score:
    psnr: float
    ssim: float
    views: int


def evaluate(splats: Splats, capture: Capture, device: Device, max_size: int) -> Score:
    _, held_out = capture.split(holdout=True)
    return score_views(splats, held_out, NEAR_PER_EXTENT * capture.extent, device, max_size)


def score_views(splats: Splats, views: Sequence[View], near: float, device: Device, max_size: int) -> Score:
    renderer = Renderer(splats, device)
    errors = []
    for view in views:
        photo = load_photo(view, max_size)
        picture = renderer.render(photo.camera, near)
        kept = 1.0 if photo.mask is None else np.count_nonzero(photo.mask) / photo.mask.size
        if kept:
            errors.append(compare(picture, DevicePhoto(photo.pixels, photo.mask, device), device).over_share(kept))
    psnr, ssim = np.mean([(error.psnr[0], error.similarity[0]) for error in errors], axis=0)
    return Score(float(psnr), float(ssim), len(errors))


def compare(picture: Picture, photo: DevicePhoto, device: Device) -> Errors:
    height, width = picture.alpha.shape
    canvas = Canvas(device, width, height)
    canvas.picture[COLOUR, :height, :width] = (picture.colour.permute(2, 0, 1).clamp(0, 1) * 255).round() / 255
    step = Structs.zeros("Step", device.memory)
    planned = np.zeros(1, step.layout.dtype)
    planned["photo"], planned["view"]["width"], planned["view"]["height"] = photo.struct, width, height
    step.write(planned)
    loss = Loss(canvas, step, slots=1, ssim_weight=0.0)
    device.run(loss.forward(Structs.zeros("Counts", device.memory)))
    return loss.errors(planned["view"])
