"""A frame of the viewport while orbiting, beside one of Blender 5.3's own splats, and the cost of a still redraw.

A frame is Blender's whole viewport, off screen, in Solid shading, and then our draw handler, which Blender calls only
in a window.
"""

import itertools
import statistics
import time

import bpy
import gpu
from mathutils import Matrix

from splatsmith.addon.blender.pointcloud import to_pointcloud
from splatsmith.addon.blender.schema import DISPLAY_TYPE
from splatsmith.addon.blender.viewport import handler, kept
from splatsmith.addon.blender.viewport.picking import splat_at
from splatsmith.addon.splats import Splats
from splatsmith.tests.blender.offscreen import in_viewport

from .bench import Bench
from .clock import Timing
from .generated import scenes
from .in_blender import addon, need_blenders_splats, start_gpu

STILL_REDRAWS = 30


class Screen:
    def __init__(self, width: int, height: int) -> None:
        self.offscreen = gpu.types.GPUOffScreen(width, height)
        focal = 2.4
        self.projection = Matrix(
            [(focal * height / width, 0, 0, 0), (0, focal, 0, 0), (0, 0, -1.002, -0.2002), (0, 0, -1, 0)]
        )

    def frame_seconds(self, angle: float) -> float:
        """Until the device has finished."""
        context = bpy.context
        view = Matrix.Translation((0, 0, -3)) @ Matrix.Rotation(-1.2, 4, "X") @ Matrix.Rotation(angle, 4, "Z")
        start = time.perf_counter()
        self.offscreen.draw_view3d(
            context.scene, context.view_layer, context.space_data, context.region, view, self.projection
        )
        with self.offscreen.bind():
            gpu.state.active_framebuffer_get().clear(depth=1)
            self.handler_seconds(view)
        return time.perf_counter() - start

    def handler_seconds(self, view: Matrix) -> float:
        with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
            gpu.matrix.load_matrix(view)
            gpu.matrix.load_projection_matrix(self.projection)
            self.wait()
            start = time.perf_counter()
            handler.draw(bpy.context)
            seconds = time.perf_counter() - start
        self.wait()
        return seconds

    def wait(self) -> None:
        gpu.state.active_framebuffer_get().read_color(0, 0, 1, 1, 4, 0, "UBYTE")


def measure(bench: Bench, splats: Splats, screen: Screen) -> None:
    object, size = bpy.data.objects.new("Splats", to_pointcloud(splats, "Splats")), f"{len(splats):,} splats"
    bpy.context.scene.collection.objects.link(object)
    angles = itertools.count(0, 0.1)

    def frame(renderer: str, display_type: str) -> Timing:
        object.data.splatsmith_renderer, object.display_type = renderer, display_type
        bpy.context.view_layer.update()
        screen.frame_seconds(-1)  # compiles and uploads
        return bench.fastest(lambda: screen.frame_seconds(next(angles)))

    blenders = frame("BLENDER", "TEXTURED")
    for name, display_type in ("viewport", DISPLAY_TYPE), ("viewport without the wire box", "TEXTURED"):
        bench.add_gap(name, size, ours := frame("SPLATSMITH", display_type), "Blender's splats", blenders)
    canvas, (width, height) = kept.canvases[bpy.context.region.as_pointer()], bench.options.frame
    click = bench.fastest(lambda: splat_at(canvas, width // 2, height // 2))  # the operator itself needs a window
    bench.add_gap("select by a click", size, click, "a frame of ours", ours)
    with screen.offscreen.bind():
        still = statistics.median(screen.handler_seconds(Matrix.Translation((0, 0, -3))) for _ in range(STILL_REDRAWS))
    bench.results.add("still redraw", size, python_ms=still * 1e3)
    bpy.data.pointclouds.remove(object.data)


def viewport(bench: Bench) -> None:
    need_blenders_splats()
    with addon(bench), in_viewport():
        start_gpu(bench)
        for splats in scenes(bench.options):
            measure(bench, splats, Screen(*bench.options.frame))
