"""A photo as the loss kernels read it."""

from functools import cached_property

import numpy as np
import torch

from ..splats import Bytes
from .device import Device

BLACK = 10  # of 255
SAMPLE_STRIDE = 3  # in pixels: the share of black need only be rough
UNMIXED = 250  # of 255. A reduced mask below this has had an ignored pixel mixed in


class DevicePhoto:
    """A photo's planes of bytes in device memory: colour, then straight alpha and a mask if it has them."""

    def __init__(self, planes: torch.Tensor, has_alpha: bool, device: Device) -> None:
        """`planes` is (3 to 5, height, width), from 0 to 255."""
        count, height, width = planes.shape
        padded = device.zeros(planes.numel() + device.shape.lanes, dtype=torch.uint8)
        self.planes = padded[: planes.numel()].view(count, height, width).copy_(planes)
        self.has_alpha, self._device = has_alpha, device
        alpha, mask = self.planes[min(3, count - 1)], self.planes[-1]
        # The `Photo` of kernels/step.cu, with 0 for a plane that is not there.
        self.struct = (padded.data_ptr(), alpha.data_ptr() * has_alpha, mask.data_ptr() * (count > 3 + has_alpha))

    @cached_property
    def black_share(self) -> float:
        return float((self.planes[:3, ::SAMPLE_STRIDE, ::SAMPLE_STRIDE].amax(0) <= BLACK).float().mean())

    @cached_property
    def kept_share(self) -> float:
        """Of the pixels, those that no mask leaves out."""
        mask = self.planes[3 + self.has_alpha :]
        return int(mask.count_nonzero()) / mask.numel() if len(mask) else 1.0

    @classmethod
    def of(cls, pixels: Bytes, mask: Bytes | None, device: Device) -> "DevicePhoto":
        """`pixels` is (height, width, 3 or 4). `mask` is 0 where a pixel is to be ignored."""
        stacked = pixels if mask is None else np.dstack([pixels, mask])
        return cls(torch.from_numpy(stacked).permute(2, 0, 1), pixels.shape[2] == 4, device)

    def reduced(self, width: int, height: int) -> "DevicePhoto":
        def reduce(planes: torch.Tensor) -> torch.Tensor:
            return torch.nn.functional.interpolate(planes[None], (height, width), mode="bicubic", antialias=True)[0]

        if len(self.planes) == 3 and self.planes.is_cpu:  # torch has a fast way for bytes, on the CPU only
            return DevicePhoto(reduce(self.planes), False, self._device)
        planes = self.planes.float()
        if self.has_alpha:  # premultiplied, so that the colour under transparent pixels does not bleed in
            planes[:3] *= planes[3]
        planes = reduce(planes)
        if self.has_alpha:
            planes[:3] /= planes[3].clamp(min=1e-3)
        planes[3 + self.has_alpha :] *= planes[3 + self.has_alpha :] > UNMIXED
        return DevicePhoto(planes.round().clamp(0, 255), self.has_alpha, self._device)
