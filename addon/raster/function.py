"""The rasteriser as a differentiable torch function."""

from typing import Any, NamedTuple

import torch

from ..splats import Camera
from .canvas import COLOUR, DEPTH, TRANSMITTANCE, Canvas
from .device import Device
from .launch import Structs
from .rasterizer import Rasterizer
from .table import HIGHEST_KERNEL_DEGREE, Table
from .view import view_struct


class Parameters(NamedTuple):
    """Splats as an optimiser holds them, with no constraints."""

    positions: torch.Tensor  # (n, 3)
    log_scales: torch.Tensor  # (n, 3)
    rotations: torch.Tensor  # (n, 4), quaternions of any length, w first
    opacity_logits: torch.Tensor  # (n,)
    harmonics: torch.Tensor  # (n, k, 3), k = 1, 4, 9 or 16

    def rows(self) -> torch.Tensor:
        """(n, fields), in the order of a table's fields."""
        count, coefficients = self.harmonics.shape[:2]
        shapes = [(count, 3), (count, 3), (count, 4), (count,), (count, coefficients, 3)]
        for name, tensor, shape in zip(self._fields, self, shapes, strict=True):
            if tensor.shape != shape:
                raise ValueError(f"{name} must have the shape {shape}, not {tuple(tensor.shape)}")
        if coefficients not in [(degree + 1) ** 2 for degree in range(HIGHEST_KERNEL_DEGREE + 1)]:
            raise ValueError(f"harmonics must have 1, 4, 9 or 16 coefficients, not {coefficients}")
        return torch.cat([*self[:3], self.opacity_logits[:, None], self.harmonics.flatten(1)], 1)


class Picture(NamedTuple):
    colour: torch.Tensor  # (height, width, 3), premultiplied by alpha
    alpha: torch.Tensor  # (height, width)
    depth: torch.Tensor  # (height, width), premultiplied by alpha

    @classmethod
    def of_planes(cls, planes: torch.Tensor) -> "Picture":
        return cls(planes[COLOUR].permute(1, 2, 0), 1 - planes[TRANSMITTANCE], planes[DEPTH])


class Rasterize(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, table: torch.Tensor, rasterizer: Rasterizer) -> torch.Tensor:
        ctx.rasterizer = rasterizer
        rasterizer.draw()
        canvas = rasterizer.canvas
        return canvas.picture[:, : canvas.height, : canvas.width].clone()

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, by_planes: torch.Tensor) -> tuple[torch.Tensor, None]:
        rasterizer: Rasterizer = ctx.rasterizer
        canvas = rasterizer.canvas
        canvas.gradient[:, : canvas.height, : canvas.width] = by_planes
        gradients = torch.zeros_like(rasterizer.parameters.values)
        rasterizer.device.run(rasterizer.backward(gradients))
        return gradients, None


def rasterize(
    parameters: Parameters, camera: Camera, device: Device, *, near: float = 0.01, antialiased: bool = False
) -> Picture:
    """The picture on `device`, differentiable by all the parameters."""
    table = Table.from_rows(parameters.rows(), device)
    view = Structs.zeros("View", device.memory)
    view.write(view_struct(camera, near=near, sh_degree=table.sh_degree, antialiased=antialiased))
    canvas = Canvas(device, camera.width, camera.height)
    rasterizer = Rasterizer(device, Table(table.values.detach(), table.count), view, canvas, with_depth=True)
    return Picture.of_planes(Rasterize.apply(table.values, rasterizer))
