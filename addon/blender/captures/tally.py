"""What the sidebar says of the current capture. Going through thousands of cameras in each redraw would be slow."""

from typing import NamedTuple

import bpy

from .. import objects


class Tally(NamedTuple):
    """It refers to no datablock, since undo frees those."""

    parent_uid: int
    imported: int
    added: int

    @property
    def parent(self) -> bpy.types.Object | None:
        return objects.with_uid(self.parent_uid)


_known: dict[tuple[int, int], Tally | None] = {}  # by the session_uid of the scene and of its active object


def current(context: bpy.types.Context) -> Tally | None:
    """Of `members.current`, as it was when first asked for since `forget`."""
    key = context.scene.session_uid, _uid(context.view_layer.objects.active)
    if key not in _known:
        from . import members

        chosen = members.current(context)
        _known[key] = Tally(_uid(chosen.parent), len(chosen.imported), len(chosen.added)) if chosen else None
    return _known[key]


def forget(*_: object) -> None:
    _known.clear()


def _uid(object: bpy.types.Object | None) -> int:
    return int(object.session_uid) if object else 0
