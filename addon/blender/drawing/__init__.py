"""Splats on Blender's gpu module, for the viewport and for renders."""

from .gather import Contents, Gatherer, Placed
from .layers import Display, Layer, Style
from .picture import Picture, Pixels
from .presenter import Presenter
from .renderer import Renderer
from .upload import UploadedSplats
from .view import View

__all__ = [
    "Contents",
    "Display",
    "Gatherer",
    "Layer",
    "Picture",
    "Pixels",
    "Placed",
    "Presenter",
    "Renderer",
    "Style",
    "UploadedSplats",
    "View",
]
