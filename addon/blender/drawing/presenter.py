"""Joins a picture to a viewport's frame buffer: its depth on the way in, our colour on the way out."""

import gpu
import numpy as np

from ...splats import Floats
from . import shaders
from .picture import Picture
from .view import View

# How far in front of the floor a grid line can be: it is wider than a pixel, and Blender lifts it a little.
GRID_PIXELS = 3
GRID_LIFT = 1e-6

XRAY_STRENGTH = 0.5


class Presenter:
    def __init__(self) -> None:
        self._triangle = shaders.screen_triangle()

        info = shaders.describe()
        info.sampler(0, "FLOAT_2D", "depths")
        self._depth_shader = shaders.screen_shader(info, "copy_depth.frag")

        info = shaders.describe(depth_terms="VEC4", floor_terms="VEC3", strength="FLOAT")
        info.sampler(0, "FLOAT_2D", "colours")
        info.sampler(1, "FLOAT_2D", "weighted_depths")
        info.fragment_out(0, "VEC4", "colour")
        self._colour_shader = shaders.screen_shader(info, "depth", "present.frag")

    def draw_depths(self, depths: Floats, left: int, bottom: int) -> None:
        """Serves as a renderer's `occluders`, given a block (height, width) that `read_depth` returned."""
        viewport = gpu.state.viewport_get()
        gpu.state.viewport_set(left, bottom, depths.shape[1], depths.shape[0])
        texture = shaders.texture_of(depths[..., None], "R32F")
        self._depth_shader.bind()
        self._depth_shader.uniform_sampler("depths", texture)
        self._triangle.draw(self._depth_shader)
        gpu.state.viewport_set(*viewport)

    def present(self, picture: Picture, view: View, *, xray: bool = False) -> None:
        """Lays a picture over the active frame buffer, in linear light, behind what is nearer except the grid.

        With `xray`, hidden splats show faintly.
        """
        shader = self._colour_shader
        shader.bind()
        shader.uniform_float("depth_terms", view.depth_terms)
        shader.uniform_float("floor_terms", _floor_terms(view))
        shader.uniform_sampler("colours", picture.colours)
        shader.uniform_sampler("weighted_depths", picture.weighted_depths)
        with shaders.state("ALPHA_PREMULT"):
            shader.uniform_float("strength", 1)
            self._triangle.draw(shader)
            if xray:
                gpu.state.depth_test_set("GREATER")
                shader.uniform_float("strength", XRAY_STRENGTH)
                self._triangle.draw(shader)


def _floor_terms(view: View) -> tuple[float, float, float]:
    """Device depth just in front of the plane z = 0, as a * x + b * y + c."""
    x, y, z, w = np.linalg.inv(view.clip_from_world)[2]
    if abs(z) < 1e-12:  # seen edge-on
        return 0, 0, 1
    per_pixel = 2 * (abs(x / z) / view.size[0] + abs(y / z) / view.size[1])
    return -x / z, -y / z, -w / z - GRID_PIXELS * per_pixel - GRID_LIFT
