"""Splats that are in no datablock, and so in no file and no undo step."""

from dataclasses import dataclass, field

import bpy
import numpy as np

from ...splats import Doubles, Splats
from .. import objects
from ..drawing import Layer, UploadedSplats
from .kept import previews


@dataclass(eq=False)
class Preview:
    splats: Splats
    parent_from_object: Doubles
    parent_uid: int
    world_from_parent: Doubles  # as last seen, since the parent can be deleted
    _layer: Layer | None = field(default=None, init=False)

    def layer(self, depsgraph: bpy.types.Depsgraph) -> Layer | None:
        """None in a scene without the parent. Uploads when first drawn, so a preview that nobody sees costs nothing."""
        if parent := objects.with_uid(self.parent_uid):
            if depsgraph.scene.original not in parent.users_scene:
                return None
            self.world_from_parent = np.array(parent.evaluated_get(depsgraph).matrix_world, np.float64)
        places = (self.world_from_parent @ self.parent_from_object)[None]
        if self._layer is None or not np.array_equal(self._layer.world_from_object, places):
            self._layer = Layer(self._layer.splats if self._layer else UploadedSplats(self.splats), places)
        return self._layer


def show_preview(name: str, splats: Splats, matrix: Doubles, parent_uid: int = 0) -> None:
    """Shows splats in every viewport, sorted with the scene's, until hidden or another file is opened.

    The matrix acts on `splats.positions`, as an object's would. Given the `session_uid` of a parent, the preview
    follows that object, and stands in for the trained splats among its children.
    """
    earlier = previews.get(name)
    place = earlier.world_from_parent if earlier and earlier.parent_uid == parent_uid else np.eye(4)
    previews[name] = Preview(splats, matrix, parent_uid, place)
    _redraw()


def hide_preview(name: str) -> None:
    if previews.pop(name, None):
        _redraw()


def _redraw() -> None:
    for area in objects.viewports():
        area.tag_redraw()
