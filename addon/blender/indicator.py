"""Blender's progress indicator, for work that holds up the interface. It takes the mouse pointer's place."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import bpy

from ..splats import progress

UNASKED_SECONDS = 0.5  # for work that is usually quick, or may recur in every frame: the pointer would flicker


@contextmanager
def shown(after: float = 0) -> Iterator[None]:
    """Follows the progress of the work within, once that has taken `after` seconds."""
    manager, due = bpy.context.window_manager, time.monotonic() + after
    is_up = False

    def follow(done: int, total: int) -> None:
        nonlocal is_up
        if time.monotonic() >= due:
            if not is_up:
                manager.progress_begin(0, 1)
                is_up = True
            show(done / total)

    try:
        with progress.followed(follow):
            yield
    finally:
        if is_up:
            manager.progress_end()


def show(share: float) -> None:
    bpy.context.window_manager.progress_update(min(share, 0.9999))  # the pointer has four digits, and 1 shows as 0
