"""Seeded random scenes, and the comparison of a device with the oracle."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from splatsmith.addon.raster import Parameters, rasterize
from splatsmith.addon.splats import Camera
from splatsmith.tests import oracle

NEAR = 0.2


@dataclass(frozen=True)
class Scene:
    count: int = 150
    size: tuple[int, int] = (45, 27)
    principal_point: tuple[float, float] = (0.5, 0.5)  # as shares of the size
    spread: float = 0.7  # of the centres, as a share of the size: beyond 0.65 the Jacobian is clamped
    depths: tuple[float, float] = (1.0, 4.0)
    log_scales: tuple[float, float] = (-4.0, -1.5)
    logits: tuple[float, float] = (-3.0, 6.0)
    sh_degree: int = 3
    orthographic: bool = False
    antialiased: bool = False
    seed: int = 0

    @property
    def camera(self):
        random = np.random.default_rng(self.seed)
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = Rotation.random(rng=random).as_matrix(), random.normal(size=3)
        centre = tuple(np.multiply(self.principal_point, self.size))
        return Camera(*self.size, (41.0, 38.0), centre, pose, self.orthographic)

    def splats(self):
        """In float64, with values that float32 holds exactly."""
        random, count, camera = np.random.default_rng([self.seed, 1]), self.count, self.camera
        pixels = (0.5 + random.uniform(-self.spread, self.spread, (count, 2))) * self.size
        depths = random.permutation(np.linspace(*self.depths, count))[
            :, None
        ]  # no near ties, which rounding would swap
        local = np.c_[(pixels - camera.principal_point) / camera.focal * (1 if self.orthographic else depths), depths]
        harmonics = random.normal(0, 0.15, (count, (self.sh_degree + 1) ** 2, 3))
        harmonics[:, 0] = random.uniform(-2, 1.2, (count, 3))
        arrays = (
            local @ camera.camera_from_world[:3, :3] + camera.position,
            random.uniform(*self.log_scales, (count, 3)),
            random.normal(size=(count, 4)),
            random.uniform(*self.logits, count),
            harmonics,
        )
        return Parameters(*(torch.tensor(array).float().double().requires_grad_() for array in arrays))


PLAIN = Scene()
SCENES = {
    "no multiple of a tile": PLAIN,
    "whole tiles": replace(PLAIN, size=(64, 32), seed=1),
    "one pixel": replace(PLAIN, size=(1, 1), count=20, seed=2),
    "no splats": replace(PLAIN, count=0),
    "one huge splat": replace(PLAIN, count=1, size=(70, 90), log_scales=(0.0, 2.0), logits=(1, 2), spread=0.2, seed=3),
    "behind the camera": replace(PLAIN, depths=(-2.0, 3.1), log_scales=(-4.5, -2.5), seed=4),
    "all behind the camera": replace(PLAIN, depths=(-3.0, -1.0), seed=5),
    "thousands in one tile": replace(PLAIN, count=3000, size=(8, 8), spread=0.4, logits=(-5.3, -4.5), seed=6),
    "saturated": replace(PLAIN, count=900, size=(20, 11), log_scales=(-2.5, -1.0), logits=(-4, 8), seed=7),
    "off-centre principal point": replace(PLAIN, principal_point=(0.2, 1.1), seed=8),
    "needles": replace(PLAIN, count=40, log_scales=(-9.0, 1.0), seed=9),
    "degree 0": replace(PLAIN, sh_degree=0, seed=10),
    "degree 1, orthographic": replace(PLAIN, sh_degree=1, orthographic=True, log_scales=(-4.5, -2.0), seed=11),
    "degree 2, anti-aliased": replace(PLAIN, sh_degree=2, antialiased=True, seed=12),
}


def assert_close(name, actual, expected, tolerance):
    """Relative to the largest expected value."""
    error, largest = (float(values.abs().max()) if values.numel() else 0.0 for values in (actual - expected, expected))
    assert error <= tolerance * largest, f"{name} is off by {error:.3g}, of {largest:.3g}"


def assert_matches_oracle(scene, device):
    splats, camera = scene.splats(), scene.camera
    expected = oracle.render(splats, camera, NEAR, scene.antialiased)
    actual = rasterize(splats, camera, device, near=NEAR, antialiased=scene.antialiased)
    assert expected.sure.double().mean() > 0.8

    def planes(picture):
        stacked = torch.dstack([picture.colour, picture.alpha, picture.depth / max(scene.depths)])
        return stacked.cpu().double()[expected.sure]

    error = (planes(actual) - planes(expected)).detach().abs().max()
    assert error < 1e-4, f"the picture is off by {error:.3g}"

    weights = torch.randn(planes(expected).shape, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    gradients = (torch.autograd.grad((planes(picture) * weights).sum(), splats) for picture in (actual, expected))
    for name, got, wanted in zip(Parameters._fields, *gradients, strict=True):
        assert_close(f"the gradient of {name}", got, wanted, 1e-3)
