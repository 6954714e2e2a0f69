"""Final frames: the Splatsmith engine, and splats in the frames of every other engine."""

from ..parts import registration
from .colour import show_photo_colours

__all__ = ["register", "show_photo_colours", "unregister"]

register, unregister = registration(__name__, ["kernels", "settings", "engine", "hooks", "panel"])
