"""The draw handler, and the life of what it keeps on the GPU."""

from weakref import WeakValueDictionary

import blf
import bpy

from ...errors import InputError
from .. import indicator, objects
from ..drawing import Contents, Gatherer, Presenter, Renderer
from ..parts import additions
from ..pointcloud import holds_splats
from .brackets import draw_brackets
from .canvas import Canvas
from .previews import previews

canvases: dict[int, Canvas] = {}  # by the address of their region
_gatherers: WeakValueDictionary[int, Gatherer] = WeakValueDictionary()  # by the address of their depsgraph
_problems: dict[int, str] = {}  # why a region shows no splats
_handles: list[object] = []


def draw(context: bpy.types.Context) -> None:
    # Looking through every instance is slow in a large scene, so files without splats are spared it.
    has_splats = any(holds_splats(cloud) for cloud in bpy.data.pointclouds)
    if not has_splats and not previews:
        release()
        return
    depsgraph, region = context.view_layer.depsgraph, context.region.as_pointer()
    canvas = _canvas_for(region, depsgraph)
    _problems.pop(region, None)
    try:
        with indicator.shown(after=indicator.UNASKED_SECONDS):
            canvas.draw(context, canvas.gatherer.gather(depsgraph) if has_splats else Contents())
    except InputError as error:
        _problems[region] = str(error)
    else:
        draw_brackets(context, [placed for placed, _ in canvas.shown])


def _canvas_for(region: int, depsgraph: bpy.types.Depsgraph) -> Canvas:
    gatherer = _gatherers.get(depsgraph.as_pointer()) or _gatherers.setdefault(depsgraph.as_pointer(), Gatherer())
    if region not in canvases or canvases[region].gatherer is not gatherer:
        other = next(iter(canvases.values()), None)
        shared = (other.renderer, other.presenter) if other else (Renderer(), Presenter())
        for closed in canvases.keys() - {each.as_pointer() for area in objects.viewports() for each in area.regions}:
            del canvases[closed]
        canvases[region] = Canvas(*shared, gatherer)
    return canvases[region]


def _draw_problem() -> None:
    region = bpy.context.region
    if problem := _problems.get(region.as_pointer()):
        blf.size(0, 12 * bpy.context.preferences.system.ui_scale)
        blf.color(0, 1, 0.4, 0.3, 1)
        blf.position(0, (region.width - blf.dimensions(0, problem)[0]) / 2, region.height / 8, 0)
        blf.draw(0, problem)


def release(*_: object) -> None:
    canvases.clear()
    _gatherers.clear()
    _problems.clear()
    previews.clear()


_add_handlers, _remove_handlers = additions(handlers={"load_pre": release})


def register() -> None:
    add = bpy.types.SpaceView3D.draw_handler_add
    _handles.append(add(lambda: draw(bpy.context), (), "WINDOW", "POST_VIEW"))
    _handles.append(add(_draw_problem, (), "WINDOW", "POST_PIXEL"))
    _add_handlers()


def unregister() -> None:
    _remove_handlers()
    while _handles:
        bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
    release()
