"""Final frames: the Splatsmith engine, and splats in the frames of every other engine."""

from . import engine, hooks, kernels, panel, settings
from .colour import show_photo_colours

__all__ = ["register", "show_photo_colours", "unregister"]

PARTS = (settings, engine, hooks, panel)


def register() -> None:
    for part in PARTS:
        part.register()


def unregister() -> None:
    for part in reversed(PARTS):
        part.unregister()
    kernels.release()
