"""Cropping, cleaning, selecting, joining and transforming splats, and keeping Blender's own tools right for them."""

from ..parts import registration
from .capture_link import capture_from_object
from .operator import edited_splat

__all__ = ["capture_from_object", "edited_splat", "register", "unregister"]

register, unregister = registration(__name__, ["watch", "cropping", "cleaning", "selecting", "arranging", "panel"])
