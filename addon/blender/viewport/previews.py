"""Splats that are in no datablock, and so in no file and no undo step."""

from dataclasses import dataclass
from functools import cached_property

import bpy

from ...splats import Doubles, Splats
from ..drawing import Layer, UploadedSplats


@dataclass(frozen=True, eq=False)
class Preview:
    splats: Splats
    world_from_object: Doubles

    @cached_property
    def layer(self) -> Layer:
        """Uploads when first drawn, so that a preview replaced before then costs nothing."""
        return Layer(UploadedSplats(self.splats), self.world_from_object[None])


previews: dict[str, Preview] = {}


def show_preview(name: str, splats: Splats, world_from_object: Doubles) -> None:
    """Shows splats in every viewport, sorted with the scene's, until hidden or another file is opened.

    The matrix acts on `splats.positions`, as an object's would.
    """
    previews[name] = Preview(splats, world_from_object)
    _redraw()


def hide_preview(name: str) -> None:
    previews.pop(name, None)
    _redraw()


def _redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()
