"""The draw handlers."""

import blf
import bpy

from ..parts import additions
from ..schema import holds_splats
from . import kept

_handles: list[object] = []


def draw(context: bpy.types.Context) -> None:
    # Looking through every instance is slow in a large scene, so files without splats are spared it.
    has_splats = any(holds_splats(cloud) for cloud in bpy.data.pointclouds)
    if has_splats or kept.previews:
        from .regions import draw_region

        draw_region(context, has_splats)
    else:
        kept.release()


def _draw_problem() -> None:
    region = bpy.context.region
    if problem := kept.problems.get(region.as_pointer()):
        blf.size(0, 12 * bpy.context.preferences.system.ui_scale)
        blf.color(0, 1, 0.4, 0.3, 1)
        blf.position(0, (region.width - blf.dimensions(0, problem)[0]) / 2, region.height / 8, 0)
        blf.draw(0, problem)


_add_handlers, _remove_handlers = additions(handlers={"load_pre": kept.release})


def register() -> None:
    add = bpy.types.SpaceView3D.draw_handler_add
    _handles.append(add(lambda: draw(bpy.context), (), "WINDOW", "POST_VIEW"))
    _handles.append(add(_draw_problem, (), "WINDOW", "POST_PIXEL"))
    _add_handlers()


def unregister() -> None:
    _remove_handlers()
    while _handles:
        bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
    kept.release()
