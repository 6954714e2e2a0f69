"""Projects, sorts and blends."""

from collections.abc import Callable, Sequence

import gpu
import numpy as np

from . import shaders
from .layers import Layer
from .picture import Picture
from .projection import Projector
from .slots import DEFINES, Slots
from .sorting import Sorter, checked_sorter
from .view import View

QUADS = 1024  # in one instance of the draw call: devices are slow at instances of only four vertices


class Renderer:
    """Owns shaders and working memory, so it needs an active GPU context, and each thread needs its own."""

    def __init__(self, sorter: Sorter | None = None) -> None:
        self._sorter = sorter or checked_sorter()
        self._projector = Projector()
        self._slots = Slots(0)
        self._arranged: tuple[View, tuple[Layer, ...]] | None = None  # what the slots hold
        self._quad_count = 0
        self._quads, self._splat_shader, self._idle_shader = _quads(), _splat_shader(), _idle_shader()

    def draw(
        self, picture: Picture, layers: Sequence[Layer], view: View, occluders: Callable[[], None] | None = None
    ) -> None:
        """Replaces the content of a picture of `view.size`. The same layers and view again are not sorted again.

        `occluders` draws whatever hides splats, under `view.clip_from_world`. Only its depth is kept.
        """
        self._arrange(tuple(layer for layer in layers if layer.slot_count), view)
        with picture.framebuffer.bind():
            gpu.state.viewport_set(0, 0, *picture.size)
            with shaders.state("NONE", write_depth=True):
                picture.framebuffer.clear(color=(0, 0, 0, 0), depth=1)
        if not self._quad_count:
            return
        if occluders:
            with picture.occluder_framebuffer.bind(), shaders.state("NONE", write_depth=True):
                occluders()
        with picture.framebuffer.bind(), shaders.state("ALPHA_PREMULT"):
            shader = self._splat_shader
            shader.bind()
            shader.uniform_float("size", view.size)
            shader.uniform_float("depth_terms", view.depth_terms)
            shader.uniform_sampler("footprints", self._slots.footprints)
            shader.uniform_sampler("entries", self._slots.entries)
            shader.uniform_sampler("survivors", self._slots.survivors)
            self._quads.draw_instanced(shader, instance_count=-(-self._quad_count // QUADS))

    def unbind(self) -> None:
        """Leaves the active context with none of our textures, at the cost of the slots.

        One that is freed while it is bound in an idle context stands in for the next texture that gets its OpenGL name.
        Mesa also holds on to those that the last shader read, so that must be one which reads none.
        """
        self._slots, self._arranged = Slots(0), None
        gpu.compute.dispatch(self._idle_shader, 1, 1, 1)
        gpu.shader.unbind()  # as in shaders.state

    def _arrange(self, layers: tuple[Layer, ...], view: View) -> None:
        if self._arranged == (view, layers):
            return
        self._arranged, self._quad_count = None, 0
        if count := sum(layer.slot_count for layer in layers):
            if not self._slots.suits(count):
                self._slots = Slots(count)
            self._projector.project(layers, view, self._slots)
            self._quad_count = self._sorter.sort(self._slots, count)
        self._arranged = view, layers


def _quads() -> gpu.types.GPUBatch:
    corners = np.arange(4 * QUADS, dtype=np.int32)
    triangles = corners.reshape(-1, 4)[:, [0, 1, 2, 2, 1, 3]].reshape(-1, 3)
    indices = gpu.types.GPUIndexBuf(type="TRIS", seq=np.ascontiguousarray(triangles))
    return gpu.types.GPUBatch(type="TRIS", buf=shaders.vertices("corner", corners[:, None]), elem=indices)


def _splat_shader() -> gpu.types.GPUShader:
    varyings = gpu.types.GPUStageInterfaceInfo("splat")
    # From the centre, in standard deviations. Mesa clips `no_perspective` values wrongly, and w is 1 anyway.
    varyings.smooth("VEC2", "offset")
    varyings.flat("VEC4", "paint")
    varyings.flat("VEC2", "depth_solid")
    info = shaders.describe({**DEFINES, "QUADS": QUADS}, depth_terms="VEC4", size="VEC2")
    info.sampler(0, "UINT_2D", "footprints")
    info.sampler(1, "FLOAT_2D", "entries")
    info.sampler(2, "FLOAT_2D", "survivors")
    info.vertex_in(0, "INT", "corner")
    info.vertex_out(varyings)
    info.fragment_out(0, "VEC4", "colour")
    info.fragment_out(1, "VEC4", "weighted_depth")
    info.vertex_source(shaders.source("slots", "depth", "splat.vert"))
    info.fragment_source(shaders.source("splat.frag"))
    return gpu.shader.create_from_info(info)


def _idle_shader() -> gpu.types.GPUShader:
    info = shaders.describe()
    info.local_group_size(1, 1, 1)
    info.compute_source("void main() {}")
    return gpu.shader.create_from_info(info)
