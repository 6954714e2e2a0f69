"""What a picture is taken with."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...splats import Camera, Doubles
from ..cameras import FLIP

type Border = tuple[int, int, int, int]  # left, top, width and height, in a camera's pixels

RAY_MARGIN = 0.15  # as in training, a splat further than this share outside the frame is slanted no further


@dataclass(frozen=True, eq=False)
class View:
    """A camera with its clipping. A border gives the same pixels as that part of the whole picture."""

    camera: Camera
    near: float
    far: float
    border: Border | None = None

    @classmethod
    def from_matrices(cls, view_matrix: Doubles, projection: Doubles, width: int, height: int) -> Self:
        """From the pair of matrices that Blender keeps for a viewport."""
        orthographic = bool(projection[3, 3])
        shift = projection[:2, 3] if orthographic else -projection[:2, 2]
        camera = Camera(
            width,
            height,
            focal=(projection[0, 0] * width / 2, projection[1, 1] * height / 2),
            principal_point=((1 + shift[0]) * width / 2, (1 - shift[1]) * height / 2),
            camera_from_world=FLIP @ view_matrix,
            orthographic=orthographic,
        )
        (a, b), (c, d) = projection[2:, 2:]
        # float32 can round a very distant far plane to infinity, or past it.
        return cls(camera, near=(b + d) / (a + c), far=(b - d) / min(a - c, -1e-20))

    @property
    def size(self) -> tuple[int, int]:
        return self.border[2:] if self.border else (self.camera.width, self.camera.height)

    @property
    def intrinsics(self) -> tuple[float, float, float, float]:
        """The focal lengths, then the principal point within the border."""
        left, top = self.border[:2] if self.border else (0, 0)
        x, y = self.camera.principal_point
        return *self.camera.focal, x - left, y - top

    @property
    def ray_limits(self) -> Doubles:
        """The least x/z and y/z that the projection's Jacobian uses, then the greatest."""
        camera = self.camera
        corners = np.outer([-RAY_MARGIN, 1 + RAY_MARGIN], [camera.width, camera.height])
        return np.ravel((corners - camera.principal_point) / camera.focal)

    @cached_property
    def clip_from_camera(self) -> Doubles:
        """The OpenGL projection under which other geometry lines up with the splats, depth included."""
        (width, height), (focal_x, focal_y, x, y) = self.size, self.intrinsics
        near, far = self.near, self.far
        matrix = np.diag([2 * focal_x / width, -2 * focal_y / height, 0, 0])
        shift = 2 * x / width - 1, 1 - 2 * y / height
        if self.camera.orthographic:
            matrix[2, 2] = 2 / (far - near)
            matrix[:, 3] = *shift, (near + far) / (near - far), 1
        else:
            matrix[:, 2] = *shift, (far + near) / (far - near), 1
            matrix[2, 3] = 2 * near * far / (near - far)
        return matrix

    @property
    def depth_terms(self) -> list[float]:
        """For glsl/depth.glsl."""
        return list(self.clip_from_camera[2:, 2:].flat)

    def may_show(self, boxes: Doubles) -> NDArray[np.bool_]:
        """Which boxes (n, 4, 8), of homogeneous corners in the world, are not wholly beyond one side of the view."""
        clip = self.clip_from_world @ boxes
        sides, w = clip[:, :3], clip[:, 3:]
        return np.asarray(~((sides > w).all(axis=2) | (sides < -w).all(axis=2)).any(axis=1))

    @property
    def clip_from_world(self) -> Doubles:
        return np.asarray(self.clip_from_camera @ self.camera.camera_from_world, np.float64)
