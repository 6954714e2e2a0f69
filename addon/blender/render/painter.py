"""What draws one sample of a frame."""

from collections.abc import Sequence
from typing import Any, Protocol

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ..drawing import Gatherer, Layer, Picture, Pixels, Placed, Renderer, View
from .holdouts import Holdout


class Painter(Protocol):
    gatherer: Gatherer[Any]

    def stage(self, placed: Sequence[Placed[Any]], holdouts: Sequence[Holdout]) -> None:
        """Says what the next pictures are of."""

    def paint(self, view: View, holdout_view: View) -> Pixels: ...

    def end_frame(self) -> None: ...


class GpuPainter:
    """The viewport's renderer. It keeps its uploads from frame to frame."""

    def __init__(self) -> None:
        self.gatherer: Gatherer = Gatherer(everything=True)
        self._renderer = Renderer()
        self._shader = gpu.shader.from_builtin("UNIFORM_COLOR")
        self._layers: list[Layer] = []
        self._meshes: list[tuple[Holdout, gpu.types.GPUBatch]] = []
        self._picture: Picture | None = None

    def stage(self, placed: Sequence[Placed], holdouts: Sequence[Holdout]) -> None:
        self._layers = [Layer(each.splats, each.world_from_object) for each in placed]
        self._meshes = [
            (mesh, batch_for_shader(self._shader, "TRIS", {"pos": mesh.vertices}, indices=mesh.triangles))
            for mesh in holdouts
        ]

    def paint(self, view: View, holdout_view: View) -> Pixels:
        self._picture = self._picture or Picture(*view.size, precise=True)
        self._renderer.draw(self._picture, self._layers, view, lambda: self._draw_meshes(holdout_view))
        return self._picture.read()

    def end_frame(self) -> None:
        """Frame buffers and batches belong to the context, which the next frame may not have."""
        self._picture, self._meshes = None, []
        self._renderer.unbind()  # Blender frees an engine when no context is active

    def _draw_meshes(self, view: View) -> None:
        with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
            gpu.matrix.load_identity()
            for mesh, batch in self._meshes:
                for clip_from_object in view.clip_from_world @ mesh.places_in(view):
                    gpu.matrix.load_projection_matrix(Matrix(np.asarray(clip_from_object).tolist()))
                    batch.draw(self._shader)
