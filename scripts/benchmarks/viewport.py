"""The viewport's frame rate while orbiting, beside that of Blender 5.3's own splats, and the cost of a still redraw.

Run it with a Python that has bpy 5.3. A frame is Blender's whole viewport, off screen, in Solid shading, and then
our draw handler, which Blender calls only in a window.
"""

import argparse
import math
import statistics
import time
from dataclasses import replace
from pathlib import Path

import bpy
import gpu
import numpy as np
from mathutils import Matrix

import splatsmith
from splatsmith.addon.blender.pointcloud import DISPLAY_TYPE, to_pointcloud
from splatsmith.addon.blender.viewport import handler
from splatsmith.addon.formats.ply import read_ply
from splatsmith.addon.splats import Splats

STILL_REDRAWS = 30


def shell(count: int) -> Splats:
    """A rough ball. As in training, more splats are smaller, and their sizes and opacities vary widely."""
    random = np.random.default_rng(0)
    directions, rotations = random.normal(size=(count, 3)), random.normal(size=(count, 4))
    arrays = (
        directions / np.linalg.norm(directions, axis=1, keepdims=True) * random.normal(1, 0.05, (count, 1)),
        np.exp(random.normal(0, 0.7, (count, 3))) * 2 / math.sqrt(count),
        rotations / np.linalg.norm(rotations, axis=1, keepdims=True),
        random.uniform(0.02, 1, count),
        random.standard_normal((count, 16, 3), np.float32) * 0.2,
    )
    return Splats(*(array.astype(np.float32) for array in arrays))


def normalised(splats: Splats) -> Splats:
    """Centred, with half of the splats within a unit."""
    positions = splats.positions - np.median(splats.positions, axis=0)
    radius = np.median(np.linalg.norm(positions, axis=1))
    return replace(splats, positions=positions / radius, scales=splats.scales / radius)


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


def measure(splats: Splats, screen: Screen, frames: int) -> str:
    object = bpy.data.objects.new("Splats", to_pointcloud(splats, "Splats"))
    bpy.context.scene.collection.objects.link(object)

    def rate(renderer: str, display_type: str) -> float:
        object.data.splatsmith_renderer, object.display_type = renderer, display_type
        bpy.context.view_layer.update()
        screen.frame_seconds(-1)  # compiles and uploads
        return 1 / statistics.median(screen.frame_seconds(i / 10) for i in range(frames))

    blenders = rate("BLENDER", "TEXTURED")
    ours = [rate("SPLATSMITH", display_type) for display_type in (DISPLAY_TYPE, "TEXTURED")]
    with screen.offscreen.bind():
        still = statistics.median(screen.handler_seconds(Matrix.Translation((0, 0, -3))) for _ in range(STILL_REDRAWS))
    bpy.data.pointclouds.remove(object.data)
    cells = [f"{len(splats):,}", f"{blenders:.3g} fps", *(f"{each:.3g} fps, {each / blenders:.1f}x" for each in ours)]
    return f"| {' | '.join(cells)} | {still * 1e3:.2f} ms |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--ply", type=Path, help="a scene to draw, in place of the generated ones")
    parser.add_argument("--size", type=int, nargs=2, default=[1920, 1080], metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--frames", type=int, default=5)
    arguments = parser.parse_args()
    if bpy.app.version < (5, 3):
        parser.error("Blender draws splats itself only from 5.3 on")

    bpy.ops.wm.read_factory_settings(use_empty=True)
    gpu.init()
    splatsmith.register()
    width, height = arguments.size
    print(f"Blender {bpy.app.version_string}, {gpu.platform.backend_type_get()}, {gpu.platform.renderer_get()}")
    print(f"\n| Splats at {width}x{height} | Blender | Splatsmith | Without the wire box | Python in a still redraw |")
    print("|---" * 5 + "|")
    area = next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(area=area, region=area.regions[-1]):
        for splats in [normalised(read_ply(arguments.ply))] if arguments.ply else map(shell, arguments.counts):
            print(measure(splats, Screen(width, height), arguments.frames), flush=True)
    splatsmith.unregister()


if __name__ == "__main__":
    main()
