"""Tells a Watcher of all that happens to the open file, from when that has a point cloud."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

import bpy

from ..parts import additions

if TYPE_CHECKING:
    from .watcher import Watcher

_watcher: "Watcher | None" = None
_paused: list[None] = []


@contextlib.contextmanager
def paused() -> Iterator[None]:
    """For an operator that finishes its own work."""
    bpy.context.view_layer.update()
    _paused.append(None)
    try:
        yield
    finally:
        _paused.pop()
        if watcher := _current():
            watcher.forget_objects()
            bpy.context.view_layer.update()
            watcher.look_at_the_rest()


def _current() -> "Watcher | None":
    global _watcher
    if _watcher is None and bpy.data.pointclouds:
        from .watcher import Watcher

        _watcher = Watcher()
    return _watcher


def _after_update(_scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    if _paused or depsgraph.mode != "VIEWPORT":
        return
    if bpy.app.timers.is_registered(_start_over):  # timers do not run in the background
        bpy.app.timers.unregister(_start_over)
        _start_over()
    if watcher := _current():
        watcher.after_update(depsgraph)


def _after_undo(*_: object) -> None:
    if watcher := _current():
        watcher.after_undo()


def _start_over(*_: object) -> None:
    _forget()
    if watcher := _current():
        watcher.look_at_the_rest()


def _forget() -> None:
    global _watcher
    if _watcher:
        _watcher.close()
    _watcher = None


_add_handlers, _remove_handlers = additions(
    handlers={
        "depsgraph_update_post": _after_update,
        "frame_change_post": _after_update,
        "undo_post": _after_undo,
        "redo_post": _after_undo,
        "load_post": _start_over,
    }
)


def register() -> None:
    _add_handlers()
    bpy.app.timers.register(_start_over)  # the open file cannot be read during registration


def unregister() -> None:
    if bpy.app.timers.is_registered(_start_over):
        bpy.app.timers.unregister(_start_over)
    _remove_handlers()
    _forget()
