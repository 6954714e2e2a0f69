"""Splats on Blender's gpu module, for the viewport and for renders. Importing this makes nothing on the GPU."""

from .layers import Display, Layer, Style
from .picture import Picture, Pixels
from .renderer import Renderer
from .upload import UploadedSplats
from .view import View

__all__ = ["Display", "Layer", "Picture", "Pixels", "Renderer", "Style", "UploadedSplats", "View"]
