"""The time of a final frame, beside Cycles at 16 samples on Blender 5.3's own splats.

Run it with a Python that has bpy 5.3. Each figure is `bpy.ops.render.render`, from the call to its return, on the same
point cloud, with nothing saved and no denoising. A tiny frame first pays for compiling and for starting the worker.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import bpy
import gpu

import splatsmith
from splatsmith.addon.blender.pointcloud import to_pointcloud
from splatsmith.addon.formats.ply import read_ply
from splatsmith.addon.splats import Splats
from splatsmith.scripts.benchmarks.viewport import normalised, shell

CYCLES_SAMPLES = 16
SHOT_FRAMES = 5
WARM_UP_SIZE = 32, 18


def set_stage(width: int, height: int) -> bpy.types.Scene:
    scene = bpy.context.scene
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.camera.data.lens = 24
    for frame in 1, SHOT_FRAMES:
        scene.camera.location = frame / 50, 0, 3
        scene.camera.keyframe_insert("location", frame=frame)
    scene.render.resolution_x, scene.render.resolution_y, scene.frame_end = width, height, SHOT_FRAMES
    scene.render.image_settings.file_format = "BMP"  # so that a shot's time is not that of compressing it
    scene.cycles.samples, scene.cycles.use_denoising = CYCLES_SAMPLES, False
    return scene


def seconds(**options: bool) -> float:
    start = time.perf_counter()
    bpy.ops.render.render(**options)
    return time.perf_counter() - start


def measure(scene: bpy.types.Scene, splats: Splats) -> str:
    cloud = to_pointcloud(splats, "Splats")
    scene.collection.objects.link(bpy.data.objects.new("Splats", cloud))
    cloud.splatsmith_renderer, scene.render.engine = "BLENDER", "CYCLES"
    cycles, ours = seconds(), []
    cloud.splatsmith_renderer, scene.render.engine = "SPLATSMITH", "SPLATSMITH"
    size = scene.render.resolution_x, scene.render.resolution_y
    for method in "gpu", "kernels":
        scene.splatsmith_render.method = method
        scene.render.resolution_x, scene.render.resolution_y = WARM_UP_SIZE
        seconds()
        scene.render.resolution_x, scene.render.resolution_y = size
        ours += [seconds(), seconds(animation=True) / SHOT_FRAMES]
    bpy.data.pointclouds.remove(cloud)
    cells = [f"{len(splats):,}", f"{cycles:.3g} s", *(f"{each:.3g} s, {cycles / each:.1f}x" for each in ours)]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--ply", type=Path, help="a scene to render, in place of the generated ones")
    parser.add_argument("--size", type=int, nargs=2, default=[1920, 1080], metavar=("WIDTH", "HEIGHT"))
    arguments = parser.parse_args()
    if bpy.app.version < (5, 3):
        parser.error("Blender renders splats itself only from 5.3 on")

    bpy.ops.wm.read_factory_settings(use_empty=True)
    splatsmith.register()
    width, height = arguments.size
    scene = set_stage(width, height)
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = f"{folder}/"
        scenes = [normalised(read_ply(arguments.ply))] if arguments.ply else map(shell, arguments.counts)
        rows = [measure(scene, splats) for splats in scenes]
    splatsmith.unregister()
    gpu.init()
    print(f"\nBlender {bpy.app.version_string}; GPU: {gpu.platform.renderer_get()}; Cycles on {os.cpu_count()} threads")
    print(f"\n| Splats at {width}x{height} | Cycles | GPU, still | GPU, shot | Kernels, still | Kernels, shot |")
    print("|---" * 6 + "|", *rows, sep="\n")


if __name__ == "__main__":
    main()
