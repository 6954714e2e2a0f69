"""A camera without lens distortion."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .arrays import Doubles


@dataclass(frozen=True, eq=False)
class Camera:
    """COLMAP's conventions: x right, y down, z forward, and the first pixel's centre at (0.5, 0.5)."""

    width: int
    height: int
    focal: tuple[float, float]  # in pixels; if orthographic, pixels per unit of length
    principal_point: tuple[float, float]
    camera_from_world: Doubles  # (4, 4), rigid
    orthographic: bool = False

    @property
    def world_from_camera(self) -> Doubles:
        return np.linalg.inv(self.camera_from_world).astype(np.float64)

    @property
    def position(self) -> Doubles:
        return self.world_from_camera[:3, 3]

    def resized(self, width: int, height: int) -> Self:
        """The same view on another grid of pixels."""
        x, y = width / self.width, height / self.height
        return replace(
            self,
            width=width,
            height=height,
            focal=(self.focal[0] * x, self.focal[1] * y),
            principal_point=(self.principal_point[0] * x, self.principal_point[1] * y),
        )

    def relative_to(self, origin: Doubles) -> Self:
        """The same view in a world whose zero is at `origin`."""
        camera_from_world = self.camera_from_world.copy()
        camera_from_world[:3, 3] += camera_from_world[:3, :3] @ origin
        return replace(self, camera_from_world=camera_from_world)

    def project(self, points: Doubles) -> Doubles:
        """Pixel coordinates (n, 2) of world points (n, 3)."""
        local = points @ self.camera_from_world[:3, :3].T + self.camera_from_world[:3, 3]
        rays = local[:, :2] if self.orthographic else local[:, :2] / local[:, 2:]
        return np.asarray(rays * self.focal + self.principal_point, np.float64)

    def unproject(self, pixels: Doubles, depths: Doubles | float) -> Doubles:
        """The world points (n, 3) that lie at these pixel coordinates (n, 2), at one depth or each at its own."""
        rays, ahead = (pixels - self.principal_point) / self.focal, np.broadcast_to(depths, len(pixels))[:, None]
        local, pose = np.hstack([rays if self.orthographic else rays * ahead, ahead]), self.world_from_camera
        return np.asarray(local @ pose[:3, :3].T + pose[:3, 3], np.float64)
