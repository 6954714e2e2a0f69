"""Where splats are blended, off screen."""

from dataclasses import dataclass
from typing import Self

import gpu
import numpy as np

from ...splats import Floats


@dataclass(frozen=True, eq=False)
class Pixels:
    """Rows run from the top."""

    colour: Floats  # (height, width, 3): sRGB values on black, so premultiplied. They can exceed 1
    alpha: Floats  # (height, width)
    depth: Floats  # (height, width): along the view, averaged by each splat's share of the pixel. inf where none

    @classmethod
    def of_premultiplied(cls, rgba: Floats, weighted_depth: Floats) -> Self:
        alpha = rgba[..., 3]
        return cls(rgba[..., :3], alpha, np.divide(weighted_depth, alpha, np.full_like(alpha, np.inf), where=alpha > 0))


class Picture:
    """Belongs to the GPU context that made it. Half floats blend twice as fast as `precise` ones."""

    def __init__(self, width: int, height: int, *, precise: bool = False) -> None:
        self.size = width, height
        self.colours = gpu.types.GPUTexture(self.size, format="RGBA32F" if precise else "RGBA16F")
        self.weighted_depths = gpu.types.GPUTexture(self.size, format="R32F")  # depth times alpha
        self.occluder_depths = gpu.types.GPUTexture(self.size, format="DEPTH_COMPONENT32F")
        self.framebuffer = gpu.types.GPUFrameBuffer(
            depth_slot=self.occluder_depths, color_slots=(self.colours, self.weighted_depths)
        )
        self.occluder_framebuffer = gpu.types.GPUFrameBuffer(depth_slot=self.occluder_depths)

    def read(self) -> Pixels:
        """Waits for the device."""
        width, height = self.size
        rgba = np.array(self.colours.read(), np.float32).reshape(height, width, 4)[::-1]
        weighted = np.asarray(self.weighted_depths.read(), np.float32).reshape(height, width)[::-1]
        return Pixels.of_premultiplied(rgba, weighted)
