"""Fills the slots with footprints and sort keys."""

from collections.abc import Sequence

import gpu
import numpy as np

from ...splats import Doubles
from . import shaders
from .layers import Display, Layer
from .slots import DEFINES, Slots
from .upload import SPLATS_PER_ROW
from .view import View

GROUP = 128
INSTANCES = 128  # in one dispatch: two matrices each fill the 16 KB uniform buffer that every device has


class Projector:
    def __init__(self) -> None:
        self._shaders: dict[int, gpu.types.GPUShader] = {}
        self._placements = np.zeros((INSTANCES, 2, 4, 4), np.float32)  # column by column
        self._buffer = gpu.types.GPUUniformBuf(self._placements)

    def project(self, layers: Sequence[Layer], view: View, slots: Slots) -> None:
        nearest, farthest = np.transpose([_depth_range(layer, layer.splats.bounds, view) for layer in layers])
        key_range = nearest.min(), farthest.max()
        first_slot = 0
        for layer in layers:
            shader = self._bound_shader(layer, view)
            shader.uniform_float("key_range", key_range)
            shader.image("footprints", slots.footprints)
            shader.image("entries", slots.entries)
            for first in range(0, len(layer.world_from_object), INSTANCES):
                instances = self._place(layer, slice(first, first + INSTANCES), view)
                shader.uniform_block("placements", self._buffer)
                for part in layer.splats.parts:
                    shader.uniform_int("first_slot", first_slot)
                    shader.uniform_int("splat_count", part.count)
                    shader.uniform_sampler("shapes", part.shapes)
                    shader.uniform_sampler("harmonics", part.harmonics)
                    gpu.compute.dispatch(shader, -(-part.count // GROUP), instances, 1)
                    first_slot += part.count * instances

    def _place(self, layer: Layer, chosen: slice, view: View) -> int:
        """Sends the matrices of some instances. Multiplying them here, in float64, keeps distant scenes steady."""
        camera_from_world = view.camera.camera_from_world
        camera_from_object = camera_from_world @ layer.world_from_object[chosen]
        harmonics_from_camera = layer.harmonics_from_world[chosen] @ camera_from_world[:3, :3].T
        count = len(camera_from_object)
        self._placements[:count, 0] = camera_from_object.swapaxes(1, 2)
        self._placements[:count, 1, :3, :3] = harmonics_from_camera.swapaxes(1, 2)
        self._buffer.update(self._placements)
        return count

    def _bound_shader(self, layer: Layer, view: View) -> gpu.types.GPUShader:
        degree = layer.splats.degree
        if degree not in self._shaders:
            self._shaders[degree] = _compile(degree)
        shader = self._shaders[degree]
        shader.bind()
        shader.uniform_float("intrinsics", view.intrinsics)
        shader.uniform_float("ray_limits", view.ray_limits)
        shader.uniform_float("size", view.size)
        shader.uniform_float("clip_range", (view.near, view.far))
        shader.uniform_bool("orthographic", view.camera.orthographic)
        shader.uniform_bool("antialiased", layer.splats.antialiased)
        shader.uniform_int("display", layer.style.display)
        shader.uniform_float("point_radius", layer.style.point_radius)
        shader.uniform_float("highlight", layer.style.highlight)
        shader.uniform_float("grey_range", _depth_range(layer, layer.splats.core, view))
        return shader


def _depth_range(layer: Layer, corners: Doubles, view: View) -> Doubles:
    depths = view.camera.camera_from_world[2] @ layer.world_from_object @ corners
    return np.array([depths.min(), depths.max()], np.float64).clip(view.near, view.far)


def _compile(degree: int) -> gpu.types.GPUShader:
    displays = {f"DISPLAY_{display.name}": display.value for display in Display}
    info = shaders.describe(
        {**DEFINES, **displays, "DEGREE": degree, "SPLATS_PER_ROW": SPLATS_PER_ROW},
        intrinsics="VEC4",
        ray_limits="VEC4",
        highlight="VEC4",
        size="VEC2",
        clip_range="VEC2",
        key_range="VEC2",
        grey_range="VEC2",
        point_radius="FLOAT",
        first_slot="INT",
        splat_count="INT",
        display="INT",
        orthographic="BOOL",
        antialiased="BOOL",
    )
    info.typedef_source("struct Placement { mat4 camera_from_object; mat4 harmonics_from_camera; };")
    info.uniform_buf(0, "Placement", f"placements[{INSTANCES}]")
    info.sampler(0, "FLOAT_2D", "shapes")
    info.sampler(1, "FLOAT_2D", "harmonics")
    info.image(2, "RGBA32UI", "UINT_2D", "footprints", qualifiers={"WRITE"})
    info.image(3, "RG32F", "FLOAT_2D", "entries", qualifiers={"WRITE"})
    info.local_group_size(GROUP, 1, 1)
    info.compute_source(shaders.source("slots", "harmonics", "project"))
    return gpu.shader.create_from_info(info)
