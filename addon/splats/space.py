"""All of space drawn into a ball, with less and less room for what is far from a scene's middle.

A capture's detail falls off in the same way, so even steps in the ball suit both a subject and its horizon.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .arrays import Floats
from .blocks import LONG_BLOCK_ROWS, for_each_block
from .camera import Camera
from .morton import morton_codes
from .splats import Splats
from .subsets import Indices
from .transform import rotation_matrices

FARTHEST, LARGEST = 1e4, 1e2  # in radii: wilder places and scales would overflow, and mean the same
CURVE_CELLS = 1 << 20  # along each axis


@dataclass(frozen=True, eq=False)
class Space:
    middle: Floats  # (3, 1)
    radius: float  # holds half of the scene

    @staticmethod
    def around(points: Floats) -> "Space":
        """Points are (3, n), here and below."""
        sample = points[:, :: 1 + points.shape[1] // 50_000]
        middle = np.median(sample, axis=1, keepdims=True)
        return Space(middle, float(np.median(np.hypot.reduce(sample - middle))) or 1.0)

    def normalised(self, splats: Splats, cameras: Sequence[Camera]) -> tuple[Splats, list[Camera]]:
        """The same pictures, from a scene whose middle is zero and whose radius is 1."""
        positions = (splats.positions - self.middle.T).clip(-FARTHEST * self.radius, FARTHEST * self.radius)
        scales = np.abs(splats.scales).clip(0, LARGEST * self.radius)
        moved = []
        for camera in cameras:
            pose = camera.relative_to(self.middle[:, 0].astype(np.float64)).camera_from_world
            pose[:3, 3] /= self.radius
            zoom = self.radius if camera.orthographic else 1
            moved.append(
                replace(camera, camera_from_world=pose, focal=(camera.focal[0] * zoom, camera.focal[1] * zoom))
            )
        return replace(splats, positions=positions / self.radius, scales=scales / self.radius), moved

    def spans(self, points: Floats) -> Floats:
        """The length at each point that becomes 1 in the ball, across the line from the middle."""
        offsets = points - self.middle
        return np.asarray(self.radius + np.sqrt(np.einsum("in,in->n", offsets, offsets)), np.float32)

    def contracted(self, points: Floats) -> Floats:
        return (points - self.middle) / self.spans(points)

    def curve_order(self, points: Floats, random: np.random.Generator) -> Indices:
        """The points along a Z-order curve. Each call turns and moves the curve, so that it parts other neighbours."""
        turn = rotation_matrices(random.normal(size=(1, 4)))[0].astype(np.float32)
        shift, codes = 1 + random.random((3, 1), np.float32), np.empty(points.shape[1], np.uint64)

        def encode(block: slice) -> None:
            places = np.einsum("ij,jn->in", turn, self.contracted(points[:, block])) + shift  # between 0 and 3
            codes[block] = morton_codes((places[::-1] * (CURVE_CELLS / 3.01)).astype(np.uint32).T)

        for_each_block(len(codes), encode, LONG_BLOCK_ROWS)
        return codes.argsort()
