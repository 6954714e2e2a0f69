"""Splats in the 3D viewport: drawing, selecting, and their display settings."""

from ..parts import registration
from .previews import hide_preview, show_preview

__all__ = ["hide_preview", "register", "show_preview", "unregister"]

register, unregister = registration(__name__, ["settings", "handler", "select", "panel"])
