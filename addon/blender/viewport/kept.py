"""What the viewports keep from one redraw to the next, most of it on the GPU."""

from __future__ import annotations

from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

if TYPE_CHECKING:
    from ..drawing import Gatherer
    from .canvas import Canvas
    from .previews import Preview

canvases: dict[int, Canvas] = {}  # by the address of their region
gatherers: WeakValueDictionary[int, Gatherer] = WeakValueDictionary()  # by the address of their depsgraph
problems: dict[int, str] = {}  # why a region shows no splats
previews: dict[str, Preview] = {}


def release(*_: object) -> None:
    for each in canvases, gatherers, problems, previews:
        each.clear()
