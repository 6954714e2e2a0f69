"""One viewport's picture of the splats, drawn again only when something in it has changed."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import bpy
import gpu
import numpy as np

from ...splats import Doubles
from ..captures import tree
from ..drawing import (
    Contents,
    Display,
    Gatherer,
    Layer,
    Picture,
    Placed,
    Presenter,
    Renderer,
    Style,
    UploadedSplats,
    View,
)
from .kept import previews

POINT_RADIUS = 1.5
HIGHLIGHT_SHARE = 0.6
ALWAYS_CHANGING_MODES = {"SCULPT", "SCULPT_CURVES"}  # strokes do not pass through the depsgraph

type Block = tuple[int, int, int, int]  # left, bottom, width, height
type Styled = tuple[tuple[Placed, Style], ...]


class Canvas:
    def __init__(self, renderer: Renderer, presenter: Presenter, gatherer: Gatherer) -> None:
        self.renderer, self.presenter, self.gatherer = renderer, presenter, gatherer
        self.view: View | None = None
        self.shown: Styled = ()
        self._view_key: object = None
        self._layers: list[Layer] = []
        self._picture: Picture | None = None
        self._picture_key: object = None

    def draw(self, context: bpy.types.Context, contents: Contents) -> None:
        """Draws into the active frame buffer, with the active matrices, behind whatever its depth says is nearer."""
        parent, depsgraph = tree.behind_photo(context), context.view_layer.depsgraph
        behind_photo = parent.session_uid if parent else None
        self._choose_layers(_styled(context, contents, behind_photo))
        live = (preview.layer(depsgraph) for preview in previews.values() if preview.parent_uid != behind_photo)
        layers = self._layers + list(filter(None, live))
        if not layers:
            self._picture = self._picture_key = None
            return
        view = self._current_view()
        if self._picture is None or self._picture.size != view.size:
            self._picture = Picture(*view.size)

        surfaces = _hiding_boxes(context, contents)
        has_surfaces = surfaces is None or len(surfaces) > 0
        key = view, layers, has_surfaces and (contents, len(surfaces or ()), _depth_settings(context))
        if key != self._picture_key:
            occluders = None
            if block := has_surfaces and _block_around(surfaces, view):
                # Python cannot bind the viewport's depth as a texture, so the part that matters comes by the host.
                depths = np.asarray(gpu.state.active_framebuffer_get().read_depth(*block)).reshape(block[3], block[2])
                occluders = partial(self.presenter.draw_depths, depths, *block[:2])
            self.renderer.draw(self._picture, layers, view, occluders)
            self._picture_key = key
        self.presenter.present(self._picture, view, xray=_is_xray(context))

    def _current_view(self) -> View:
        matrices = gpu.matrix.get_model_view_matrix(), gpu.matrix.get_projection_matrix()
        key = np.array(matrices, np.float64).tolist(), gpu.state.viewport_get()[2:]
        if self.view is None or key != self._view_key:
            self.view, self._view_key = View.from_matrices(np.array(key[0][0]), np.array(key[0][1]), *key[1]), key
        return self.view

    def _choose_layers(self, shown: Styled) -> None:
        """Keeps a layer that has not changed, since the renderer then keeps its order."""
        if shown == self.shown:
            return
        matrices: dict[tuple[UploadedSplats, Style], list[Doubles]] = defaultdict(list)
        for placed, style in shown:
            matrices[placed.splats, style].append(placed.world_from_object)
        earlier = {(layer.splats, layer.style): layer for layer in self._layers}
        self.shown, self._layers = shown, []
        for (splats, style), parts in matrices.items():
            layer = Layer(splats, np.concatenate(parts), style)
            same = earlier.get((splats, style))
            self._layers.append(
                same if same and np.array_equal(same.world_from_object, layer.world_from_object) else layer
            )


def _styled(context: bpy.types.Context, contents: Contents, behind_photo: int | None) -> Styled:
    preferences = context.preferences
    radius = POINT_RADIUS * max(preferences.system.ui_scale, 1)
    strength = HIGHLIGHT_SHARE * context.space_data.overlay.show_overlays
    red, green, blue = preferences.themes[0].view_3d.vertex_select
    styles = {display.name: Style(display, radius, (red, green, blue, strength)) for display in Display}
    return tuple(
        (placed, styles[placed.source.splatsmith_display])
        for placed in contents.placed
        if _is_visible(placed.owner, context) and not _gives_way(placed.owner, behind_photo)
    )


def _gives_way(object: bpy.types.Object, behind_photo: int | None) -> bool:
    """Whether a trained splat's place is taken by its capture's photo, or by the run that will replace it."""
    if tree.RESULT not in object or object.parent is None:
        return False
    return object.parent.session_uid in {behind_photo, *(preview.parent_uid for preview in previews.values())}


def _is_visible(object: bpy.types.Object, context: bpy.types.Context) -> bool:
    evaluated = object.evaluated_get(context.view_layer.depsgraph)  # also serves objects of a background scene
    return bool(evaluated.visible_in_viewport_get(context.space_data))


def _is_xray(context: bpy.types.Context) -> bool:
    shading = context.space_data.shading
    return bool(shading.type == "WIREFRAME" or (shading.type == "SOLID" and shading.show_xray))


def _hiding_boxes(context: bpy.types.Context, contents: Contents) -> list[Doubles] | None:
    """The bounds of the surfaces that can hide splats, or None if there are too many to list."""
    if _is_xray(context):
        return []
    if contents.surfaces is None:
        return None
    return [surface.corners for surface in contents.surfaces if _is_visible(surface.owner, context)]


def _depth_settings(context: bpy.types.Context) -> object:
    """What, apart from the scene and the view, decides the content of the viewport's depth buffer."""
    if context.mode in ALWAYS_CHANGING_MODES:
        return object()
    space = context.space_data
    shading, overlay = space.shading, space.overlay
    return (
        (shading.type, shading.show_backface_culling, context.mode),
        (overlay.show_overlays, overlay.show_floor),
        (space.local_view is None, space.show_object_viewport_mesh),
    )


def _block_around(boxes: Sequence[Doubles] | None, view: View) -> Block | None:
    """The pixels that boxes (4, 8) can cover. No boxes stands for unknown ones."""
    size = np.array(view.size)
    if boxes is None:
        return 0, 0, *view.size
    corners = np.array(boxes)
    clip = view.clip_from_world @ corners[view.may_show(corners)]
    if not len(clip):
        return None
    if (clip[:, 3] <= 0).any():  # a box that reaches behind the eye has no outline
        return 0, 0, *view.size
    pixels = (clip[:, :2] / clip[:, 3:] + 1) / 2 * size[:, None]
    low = np.clip(np.floor(pixels.min(axis=(0, 2))) - 1, 0, size - 1).astype(int)
    high = np.clip(np.ceil(pixels.max(axis=(0, 2))) + 1, low + 1, size).astype(int)
    return int(low[0]), int(low[1]), int(high[0] - low[0]), int(high[1] - low[1])
