"""Pictures a second, and the launches of a picture and its gradient as the trainer replays them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from splatsmith.addon.raster import Device, Renderer
from splatsmith.addon.raster.canvas import COLOUR, Canvas
from splatsmith.addon.raster.launch import Structs
from splatsmith.addon.raster.rasterizer import Rasterizer
from splatsmith.addon.raster.table import parameter_table
from splatsmith.addon.raster.view import view_struct
from splatsmith.addon.splats import Camera, Splats
from splatsmith.addon.training import Trainer

from .bench import Bench
from .timing import seconds_each
from .training import train_to

NEAR = 0.01  # as Renderer, rasterize and gsplat have it


def replayed_seconds(splats: Splats, cameras: Sequence[Camera], device: Device, *, gradient: bool) -> float:
    """For one picture of `cameras`, which are relative to the splats' origin."""
    table, view = parameter_table(splats, device), Structs.zeros("View", device.memory)
    canvas = Canvas(device, max(camera.width for camera in cameras), max(camera.height for camera in cameras))
    rasterizer, views = Rasterizer(device, table, view, canvas), []
    for camera in cameras:  # the buffers grow to fit the fullest picture
        view.write(view_struct(camera, near=NEAR, sh_degree=splats.sh_degree))
        views.append(view.memory.clone())
        rasterizer.draw()
    canvas.gradient[COLOUR] = 1
    gradients = torch.zeros_like(table.values)
    program = device.record([*rasterizer.forward, *(rasterizer.backward(gradients) if gradient else ())])

    def work(index: int) -> None:
        view.memory.copy_(views[index])
        if gradient:
            gradients.zero_()
        program()

    return seconds_each(device, work, len(cameras))


def with_count(splats: Splats, count: int) -> Splats:
    """The same scene with more splats or fewer, which together cover as much area."""
    random = np.random.default_rng(0)
    chosen = np.sort(np.resize(random.permutation(len(splats)), count))
    turns = Rotation.from_quat(splats.rotations[chosen], scalar_first=True)
    offsets = turns.apply(random.normal(0, splats.scales[chosen])) * math.sqrt(max(0, 1 - len(splats) / count))
    return replace(
        splats,
        positions=splats.positions[chosen] + offsets.astype(np.float32),
        scales=splats.scales[chosen] * math.sqrt(len(splats) / count),
        **{name: getattr(splats, name)[chosen] for name in ("rotations", "opacities", "harmonics")},
    )


def reframed(camera: Camera, width: int, height: int) -> Camera:
    """The largest part of the camera's view that has this shape."""
    focal = camera.focal[0] * max(width / camera.width, height / camera.height)
    return Camera(width, height, (focal, focal), (width / 2, height / 2), camera.camera_from_world)


def frames(bench: Bench) -> None:
    trainer = Trainer(bench.capture, bench.settings(bench.options.scene), bench.device)
    train_to(trainer, trainer.total_steps)
    splats, (width, height) = with_count(trainer.splats(), bench.options.splats), bench.options.frame
    cameras = [reframed(camera, width, height) for camera in bench.held_out_cameras]
    local, renderer = [camera.relative_to(splats.origin) for camera in cameras], Renderer(splats, bench.device)
    for name, seconds in {
        "replayed": replayed_seconds(splats, local, bench.device, gradient=False),
        "Renderer": seconds_each(bench.device, lambda index: renderer.render(cameras[index]), len(cameras)),
    }.items():
        bench.results.add("frames", name, splats=len(splats), size=f"{width}x{height}", a_second=1 / seconds)
