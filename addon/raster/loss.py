"""The buffers and launches of the L1 and SSIM loss."""

from dataclasses import dataclass

import numpy as np
import torch

from ..splats import Bytes
from .canvas import Canvas
from .device import Device
from .launch import Launch, Structs
from .source import constant

MARGIN = constant("WINDOW_RADIUS")


class DevicePhoto:
    """A photo's planes of bytes in device memory."""

    def __init__(self, pixels: Bytes, mask: Bytes | None, device: Device) -> None:
        """`pixels` is (height, width, 3), or 4 with straight alpha. `mask` is 0 where a pixel is to be ignored."""
        height, width, channels = pixels.shape
        planes = channels + (mask is not None)
        flat = np.zeros(planes * height * width + device.shape.lanes, np.uint8)
        stacked = flat[: -device.shape.lanes].reshape(planes, height, width)
        stacked[:channels] = pixels.transpose(2, 0, 1)
        if mask is not None:
            stacked[channels] = mask
        self.memory = torch.from_numpy(flat).to(device.memory)
        self.has_alpha = channels == 4
        start, plane = self.memory.data_ptr(), height * width
        self.struct = (
            start,
            start + 3 * plane if self.has_alpha else 0,
            0 if mask is None else start + channels * plane,
        )


@dataclass(frozen=True)
class Errors:
    """Means over the values of each picture."""

    absolute: np.ndarray
    squared: np.ndarray
    similarity: np.ndarray

    @property
    def psnr(self) -> np.ndarray:
        return -10 * np.log10(np.maximum(self.squared, 1e-10))

    def over_share(self, share: float) -> "Errors":
        """The means over the share of the pixels that a mask keeps. The others count as perfect matches."""
        return Errors(self.absolute / share, self.squared / share, 1 - (1 - self.similarity) / share)


class Loss:
    """Compares a canvas with the photo of a `Step`, and adds the errors up in the step's slot."""

    def __init__(self, canvas: Canvas, step: Structs, slots: int, ssim_weight: float) -> None:
        device = canvas.device
        columns, rows = device.groups(canvas.width + MARGIN), canvas.height + MARGIN
        patch_height, lanes = device.grain.patch_height, device.shape.lanes
        self._patches = 3 * columns * -(-rows // patch_height)
        self._sums = device.zeros(slots, constant("RECORD_SIZE"))
        # The margin to the left is a whole set of lanes wide, which keeps rows aligned.
        working = device.zeros(3 * constant("WORKING_PLANES"), rows + 2 * MARGIN, (columns + 2) * lanes)
        self._arguments = {
            "step": step,
            "picture": canvas.picture,
            "picture_gradient": canvas.gradient,
            "strides": canvas.strides,
            "working": working.flatten()[MARGIN * working.stride(1) + lanes :],
            "working_strides": {"row": working.stride(1), "plane": working.stride(0)},
            "patch_height": patch_height,
            "ssim_weight": ssim_weight,
            "sums": self._sums,
        }

    def forward(self, counts: Structs) -> list[Launch]:
        return [
            Launch(name, self._patches, counts=counts, **self._arguments) for name in ("pair_pixels", "score_pixels")
        ]

    def backward(self, counts: Structs) -> Launch:
        return Launch("loss_gradient", self._patches, counts=counts, **self._arguments)

    def errors(self, views: np.ndarray) -> Errors:
        """Waits for the device. `views` are the `View`s of the first slots."""
        means = self._sums[: len(views)].cpu().numpy().T / (3.0 * views["width"] * views["height"])
        return Errors(*(means[constant(name)] for name in ("ABSOLUTE_ERROR", "SQUARED_ERROR", "SIMILARITY")))

    def clear(self) -> None:
        self._sums.zero_()
