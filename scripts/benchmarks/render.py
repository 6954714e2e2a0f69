"""The time of a final frame, beside Cycles at 16 samples on Blender 5.3's own splats.

Each figure is `bpy.ops.render.render`, from the call to its return, on the same point cloud, with no denoising. A tiny
frame of other splats first pays for compiling and for starting the worker, so a still includes loading its splats.
"""

import tempfile
from collections.abc import Iterator
from functools import partial

import bpy

from splatsmith.addon.blender.pointcloud import to_pointcloud
from splatsmith.addon.splats import Splats

from .bench import Bench
from .clock import timed
from .generated import scenes, shell
from .in_blender import addon, need_blenders_splats, start_gpu

CYCLES_SAMPLES = 16
SHOT_FRAMES = 5
WARM_UP_SIZE, WARM_UP_SPLATS = (32, 18), 100
METHODS = "gpu", "kernels"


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


def each_engine(scene: bpy.types.Scene, splats: Splats) -> Iterator[str]:
    """Sets the scene up for Cycles and then for each of our methods, and gives its name."""
    cloud = to_pointcloud(splats, "Splats")
    scene.collection.objects.link(bpy.data.objects.new("Splats", cloud))
    cloud.splatsmith_renderer, scene.render.engine = "BLENDER", "CYCLES"
    yield "Cycles"
    cloud.splatsmith_renderer, scene.render.engine = "SPLATSMITH", "SPLATSMITH"
    for method in METHODS:
        scene.splatsmith_render.method = method
        yield method
    bpy.data.pointclouds.remove(cloud)


def measure(bench: Bench, scene: bpy.types.Scene, splats: Splats) -> None:
    """Each is timed once, since a shot has several frames and Cycles is slow."""
    engines, size = each_engine(scene, splats), f"{len(splats):,} splats"
    peer, other = next(engines), timed(bpy.ops.render.render)
    for method in engines:
        bench.add_gap(f"render a still, {method}", size, timed(bpy.ops.render.render), peer, other)
        frame = timed(partial(bpy.ops.render.render, animation=True)) / SHOT_FRAMES
        bench.add_gap(f"render a frame of a shot, {method}", size, frame, peer, other)


def render(bench: Bench) -> None:
    need_blenders_splats()
    with addon(bench), tempfile.TemporaryDirectory() as folder:
        start_gpu(bench)
        scene = set_stage(*WARM_UP_SIZE)
        scene.render.filepath, scene.splatsmith_render.device = f"{folder}/", bench.options.device
        for _ in each_engine(scene, shell(WARM_UP_SPLATS)):
            bpy.ops.render.render()
        scene.render.resolution_x, scene.render.resolution_y = bench.options.frame
        for splats in scenes(bench.options):
            measure(bench, scene, splats)
