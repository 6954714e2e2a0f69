"""Builds and launches kernels/: pictures of splats and their gradients, on a GPU or a CPU."""

from .choice import describe_devices, open_device
from .device import Device
from .function import Parameters, Picture, rasterize
from .renderer import Renderer

__all__ = [
    "Device",
    "Parameters",
    "Picture",
    "Renderer",
    "describe_devices",
    "open_device",
    "rasterize",
]
