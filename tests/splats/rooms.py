"""A small capture: a patterned ball on a floor, under a sky of a few large splats, and cameras around it."""

from dataclasses import replace

import numpy as np

from splatsmith.addon.raster import Renderer, open_device
from splatsmith.addon.splats import Camera
from splatsmith.addon.splats.transform import joined
from splatsmith.tests.splats.scenes import balls
from splatsmith.tests.synthetic import looking_at


def sphere(count):
    heights, angles = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - 5**0.5)
    return np.column_stack([np.sqrt(1 - heights**2)[:, None] * np.c_[np.cos(angles), np.sin(angles)], heights])


def patterned(positions, size, opacity=0.6):
    return balls(
        positions, 0.5 + 0.4 * np.sin(np.asarray(positions) @ [[3, 1, 0], [0, 3, 1], [1, 0, 3]]), size, opacity
    )


def room():
    floor = np.mgrid[-2:2:70j, -2:2:70j, -1:-1:1j].reshape(3, -1).T
    sky = balls(30 * sphere(150), np.tile([0.4, 0.6, 0.9], (150, 1)), size=5)
    return joined([patterned(sphere(5000), 0.035), patterned(floor, 0.04), sky])


def looking(position, target=(0, 0, 0), size=96):
    return Camera(size, size, (size, size), (size / 2, size / 2), looking_at(position, target))


def ring(count=12, start=0.0):
    return [
        looking((4 * np.cos(angle), 4 * np.sin(angle), 1.5)) for angle in start + np.arange(count) * 2 * np.pi / count
    ]


def in_units(splats, cameras, factor):
    poses = [
        camera.camera_from_world * np.where(np.arange(16).reshape(4, 4) % 4 == 3, [[factor]] * 3 + [[1]], 1)
        for camera in cameras
    ]
    moved = [replace(camera, camera_from_world=pose) for camera, pose in zip(cameras, poses, strict=True)]
    return replace(splats, positions=splats.positions * factor, scales=splats.scales * factor), moved


def pictures(splats, cameras):
    renderer = Renderer(splats, open_device("cpu"))
    return np.array([renderer.render(camera).colour.numpy() for camera in cameras])


def psnr(splats, reference, cameras):
    return -10 * np.log10(np.mean((pictures(splats, cameras) - pictures(reference, cameras)) ** 2) + 1e-12)
