"""The planes of a picture and of its gradient."""

from functools import cached_property

import torch

from ..errors import InputError
from .device import Device
from .source import constant

COLOUR = slice(0, 3)
TRANSMITTANCE = constant("TRANSMITTANCE")
DEPTH = constant("DEPTH")
LARGEST_SIDE = 16384  # keeps every offset into the planes within an int


class Canvas:
    """Holds any picture up to `width` by `height`, in its top left corner."""

    def __init__(self, device: Device, width: int, height: int) -> None:
        if not 0 < min(width, height) <= max(width, height) <= LARGEST_SIDE:
            raise InputError(f"a picture's sides must be from 1 to {LARGEST_SIDE} pixels, not {width} x {height}")
        self.device, self.width, self.height = device, width, height
        shape = device.shape
        tile_rows = -(-height // shape.tile_height)
        self.tiles = -(-width // shape.tile_width) * tile_rows
        rows, columns = tile_rows * shape.tile_height, device.groups(width) * shape.lanes
        self.strides = {"row": columns, "plane": rows * columns}
        self.picture = device.zeros(constant("PLANES"), rows, columns)  # padded to whole tiles and lanes

    @cached_property
    def gradient(self) -> torch.Tensor:
        return torch.zeros_like(self.picture)
