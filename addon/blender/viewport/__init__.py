"""Splats in the 3D viewport: drawing, selecting, and their display settings."""

from . import apply_transform, handler, panel, select, settings
from .previews import hide_preview, show_preview

__all__ = ["hide_preview", "register", "show_preview", "unregister"]

PARTS = (settings, handler, select, apply_transform, panel)


def register() -> None:
    for part in PARTS:
        part.register()


def unregister() -> None:
    for part in reversed(PARTS):
        part.unregister()
