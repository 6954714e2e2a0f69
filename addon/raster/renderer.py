"""Pictures of a fixed set of splats, from camera after camera."""

import torch

from ..splats import Camera, Splats
from .canvas import Canvas
from .device import Device
from .function import Picture
from .launch import Structs
from .rasterizer import Rasterizer
from .table import parameter_table
from .view import view_struct


class Renderer:
    def __init__(self, splats: Splats, device: Device) -> None:
        self._device = device
        self._origin, self._antialiased = splats.origin, splats.antialiased
        self._parameters = parameter_table(splats, device)
        self._view = Structs.zeros("View", device.memory)
        self._rasterizer: Rasterizer | None = None

    def render(self, camera: Camera, near: float = 0.01, depth_limit: torch.Tensor | None = None) -> Picture:
        """The picture, on the device. Splats behind `depth_limit`, (height, width), are hidden."""
        # Kept only if the picture succeeds: one whose pairs did not fit in memory draws nothing from then on.
        rasterizer, self._rasterizer = self._rasterizer, None
        if not rasterizer or camera.width > rasterizer.canvas.width or camera.height > rasterizer.canvas.height:
            rasterizer = self._new_rasterizer(camera)
        local, sh_degree = camera.relative_to(self._origin), self._parameters.sh_degree
        self._view.write(view_struct(local, near=near, sh_degree=sh_degree, antialiased=self._antialiased))
        assert rasterizer.depth_limit is not None
        rasterizer.depth_limit[: camera.height, : camera.width] = torch.inf if depth_limit is None else depth_limit
        rasterizer.draw(again_soon=True)
        self._rasterizer = rasterizer
        return Picture.of_planes(rasterizer.canvas.picture[:, : camera.height, : camera.width].clone())

    def _new_rasterizer(self, camera: Camera) -> Rasterizer:
        canvas = Canvas(self._device, camera.width, camera.height)
        limit = torch.zeros_like(canvas.picture[0])
        return Rasterizer(self._device, self._parameters, self._view, canvas, with_depth=True, depth_limit=limit)
