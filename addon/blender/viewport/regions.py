"""Gives each region of a viewport its canvas, and draws that."""

import bpy

from ...errors import InputError
from .. import indicator, objects
from ..drawing import Contents, Gatherer, Presenter, Renderer
from .brackets import draw_brackets
from .canvas import Canvas
from .kept import canvases, gatherers, problems


def draw_region(context: bpy.types.Context, has_splats: bool) -> None:
    depsgraph, region = context.view_layer.depsgraph, context.region.as_pointer()
    canvas = _canvas_for(region, depsgraph)
    problems.pop(region, None)
    try:
        with indicator.shown(after=indicator.UNASKED_SECONDS):
            canvas.draw(context, canvas.gatherer.gather(depsgraph) if has_splats else Contents())
    except InputError as error:
        problems[region] = str(error)
    else:
        draw_brackets(context, [placed for placed, _ in canvas.shown])


def _canvas_for(region: int, depsgraph: bpy.types.Depsgraph) -> Canvas:
    gatherer = gatherers.get(depsgraph.as_pointer()) or gatherers.setdefault(depsgraph.as_pointer(), Gatherer())
    if region not in canvases or canvases[region].gatherer is not gatherer:
        other = next(iter(canvases.values()), None)
        shared = (other.renderer, other.presenter) if other else (Renderer(), Presenter())
        for closed in canvases.keys() - {each.as_pointer() for area in objects.viewports() for each in area.regions}:
            del canvases[closed]
        canvases[region] = Canvas(*shared, gatherer)
    return canvases[region]
