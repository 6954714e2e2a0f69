"""The loss curve, as an icon: the only kind of picture that a panel can hold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import bpy
import bpy.utils.previews

if TYPE_CHECKING:
    from ..jobs.events import Figures
    from ..splats import Floats

SIZE = 128
MARGIN = 6
HALF_WIDTH = 1.5  # of the line
FILL_ALPHA = 0.15

_collections: list[bpy.utils.previews.ImagePreviewCollection] = []


def coverage(figures: Sequence[Figures]) -> Floats:
    """How much of each pixel (SIZE, SIZE), bottom row first, the curve covers. The loss is on a logarithmic scale."""
    import numpy as np

    known = np.array([(each.step, each.loss) for each in figures if 0 < each.loss < np.inf])
    if len(known) < 2:
        return np.zeros((SIZE, SIZE), np.float32)
    steps, logs = known[:, 0], np.log(known[:, 1])
    # The mean over each column, so that a long run's noise does not alias.
    each = 1 + len(steps) // SIZE
    logs = np.interp(np.linspace(steps[0], steps[-1], SIZE * each), steps, logs).reshape(SIZE, each).mean(1)
    heights = MARGIN + (SIZE - 2 * MARGIN) * (logs - logs.min()) / max(np.ptp(logs), 1e-9)
    below = heights - np.arange(SIZE)[:, None]
    line = HALF_WIDTH + 0.5 - np.abs(below) / np.hypot(1, np.gradient(heights))
    return np.asarray(np.maximum(line.clip(0, 1), FILL_ALPHA * (below > 0)), np.float32)


def icon(context: bpy.types.Context, figures: Sequence[Figures]) -> int:
    preview = _collections[0].get("loss") or _collections[0].new("loss")
    colour = context.preferences.themes[0].user_interface.wcol_box.text
    preview.image_size = SIZE, SIZE
    preview.image_pixels_float.foreach_set((coverage(figures)[..., None] * [*colour, 1]).astype("float32").ravel())
    return int(preview.icon_id)


def register() -> None:
    _collections.append(bpy.utils.previews.new())


def unregister() -> None:
    bpy.utils.previews.remove(_collections.pop())
