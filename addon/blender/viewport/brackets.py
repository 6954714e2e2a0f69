"""Corner brackets around selected splat objects, which have no surface for Blender to outline."""

from collections.abc import Sequence

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..drawing import Placed
from ..drawing.shaders import state

LENGTH = 0.12  # of an edge
LOOSE = 2  # bounds this much larger than the subject are out of sight
MAX_BOXES = 100  # of one object's instances

# Each corner of a box, with each of its three neighbours.
CORNERS = np.repeat(np.arange(8), 3)
NEIGHBOURS = CORNERS ^ np.tile([1, 2, 4], 8)


def draw_brackets(context: bpy.types.Context, shown: Sequence[Placed]) -> None:
    overlay = context.space_data.overlay
    if context.mode != "OBJECT" or not (overlay.show_overlays and overlay.show_outline_selected):
        return
    theme, active = context.preferences.themes[0].view_3d, context.view_layer.objects.active
    selected = [placed for placed in shown if placed.owner.select_get(view_layer=context.view_layer)]
    selected = [placed for placed in selected if not _is_boxed(placed)]
    _draw([placed for placed in selected if placed.owner != active], theme.object_selected)
    _draw([placed for placed in selected if placed.owner == active], theme.object_active)


def _is_boxed(placed: Placed) -> bool:
    """Whether Blender's own box already marks it."""
    core, bounds = (np.ptp(box, axis=1).max() for box in (placed.splats.core, placed.splats.bounds))
    return bool(placed.source.display_type == "BOUNDS" and bounds < LOOSE * core)


def _draw(chosen: Sequence[Placed], colour: Sequence[float]) -> None:
    if not chosen:
        return
    boxes = np.concatenate([placed.world_from_object[:MAX_BOXES, :3] @ placed.splats.core for placed in chosen])
    starts = boxes[:, :, CORNERS]
    ends = starts + LENGTH * (boxes[:, :, NEIGHBOURS] - starts)
    points = np.stack([starts, ends]).transpose(1, 3, 0, 2).reshape(-1, 3).astype(np.float32, order="C")

    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", max(bpy.context.preferences.system.pixel_size, 1))
    shader.uniform_float("color", (*colour, 1))
    with state("ALPHA"):
        batch_for_shader(shader, "LINES", {"pos": points}).draw(shader)
