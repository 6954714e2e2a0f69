"""One frame: its samples, averaged in linear light."""

import math
from collections.abc import Generator
from contextlib import closing
from typing import Any

import bpy
import numpy as np

from ...splats import Floats
from ..drawing import Pixels, Placed, View
from . import colour, holdouts, reflections, settings, twins
from .lens import Sample, jittered, view_of
from .painter import Painter

EDGE_SAMPLES = 8  # enough for the outline of a mesh, when nothing is blurred
NO_DEPTH = 1e10  # what Cycles and EEVEE write where there is nothing


class Exposure:
    def __init__(self, engine: bpy.types.RenderEngine, depsgraph: bpy.types.Depsgraph, painter: Painter) -> None:
        self._engine, self._depsgraph, self._painter = engine, depsgraph, painter
        self._scene = depsgraph.scene
        # Chosen once: a marker that cuts to another camera must not do so while the shutter is open.
        self._camera = (engine.camera_override or self._scene.camera).original
        self._size = engine.resolution_x, engine.resolution_y
        self._is_twin = twins.is_twin(self._scene)

    def develop(self) -> tuple[Floats, Floats]:
        """Premultiplied linear RGBA (height, width, 4), and depth (height, width). Rows run from the top."""
        count = 0
        rgba: Any = 0
        alpha: Any = 0
        depth: Any = 0
        with closing(self._pictures()) as pictures:
            for pixels in pictures:
                count += 1
                rgba += self._in_linear_light(pixels)
                alpha += pixels.alpha
                depth += np.where(pixels.alpha > 0, pixels.depth, 0) * pixels.alpha
        is_solid = alpha > count * min(self._depsgraph.view_layer_eval.pass_alpha_threshold, 0.99)
        return rgba / count, np.divide(depth, alpha, np.full_like(alpha, NO_DEPTH), where=is_solid)

    def _pictures(self) -> Generator[Pixels]:
        scene, engine = self._scene, self._engine
        now = scene.frame_current + scene.frame_subframe
        render = scene.render
        moves = render.use_motion_blur and render.motion_blur_shutter and self._depsgraph.view_layer.use_motion_blur
        meshes = self._stage()
        count = settings.of(scene).samples
        if not (moves or self._camera.evaluated_get(self._depsgraph).data.dof.use_dof):
            view = self._view(Sample(0, 1))
            count = min(count, EDGE_SAMPLES) if any(len(mesh.places_in(view)) for mesh in meshes) else 1
        try:
            for sample in (Sample(index, count) for index in range(count)):
                if moves:
                    self._go_to(now + sample.delay(render))
                    self._stage()
                view = self._view(sample)
                yield self._painter.paint(view, jittered(view, sample))
                engine.update_progress((sample.index + 1) / count)
                if engine.test_break():
                    break
        finally:
            self._painter.end_frame()
            if moves:
                self._go_to(now)

    def _view(self, sample: Sample) -> View:
        camera = self._camera.evaluated_get(self._depsgraph)
        return view_of(camera, self._depsgraph.scene_eval.render, self._size, sample)

    def _go_to(self, time: float) -> None:
        self._engine.frame_set(math.floor(time), time % 1)

    def _stage(self) -> list[holdouts.Holdout]:
        placed = [each for each in self._painter.gatherer.gather(self._depsgraph).placed if self._shows(each)]
        meshes = holdouts.find(self._depsgraph) if placed else []
        self._painter.stage(placed, meshes)
        return meshes

    def _shows(self, placed: Placed[Any]) -> bool:
        if self._is_twin and placed.drawn_by_blender and not reflections.is_lent(placed.source):
            return False  # the other engine has drawn it
        if placed.owner.indirect_only_get(view_layer=self._depsgraph.view_layer):
            return False
        return all(
            object.evaluated_get(self._depsgraph).visible_camera or reflections.is_lent(object)
            for object in (placed.owner, placed.source)
        )

    def _in_linear_light(self, pixels: Pixels) -> Floats:
        if self._scene.render.film_transparent:
            return colour.on_nothing(pixels)
        return (
            colour.on_anything(pixels) if self._is_twin else colour.on_world(pixels, self._depsgraph.scene_eval.world)
        )
