"""Passes changes of the depsgraph on to whatever keeps a copy of its splats."""

from typing import Protocol
from weakref import WeakSet

import bpy

from .parts import additions


class Follower(Protocol):
    def note_updates(self, depsgraph: bpy.types.Depsgraph) -> None: ...


followers: WeakSet[Follower] = WeakSet()


def _pass_on(_scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    for follower in list(followers):
        follower.note_updates(depsgraph)


register, unregister = additions(handlers=dict.fromkeys(["depsgraph_update_post", "frame_change_post"], _pass_on))
