"""Splats in the device's memory."""

import itertools
from dataclasses import dataclass

import gpu
import numpy as np

from ...splats import Doubles, Floats, Splats
from ...splats.progress import counted
from .shaders import texture_of

SPLATS_PER_ROW = 512  # degree 4 takes 19 texels a splat, and a texture may be 16,384 wide
PART = 1 << 20  # splats in one pair of textures, which bounds the memory used on the way there
MAX_DEGREE = 4
CORE_PERCENTILE = 2
CORE_SAMPLE = 10_000


@dataclass(frozen=True)
class Part:
    count: int
    shapes: gpu.types.GPUTexture  # three texels a splat: position and opacity, scale and selection, rotation
    harmonics: gpu.types.GPUTexture  # half floats, end to end


class UploadedSplats:
    """Needs an active GPU context. `selected` (n,) says how strongly each splat takes a style's highlight."""

    def __init__(self, splats: Splats, selected: Floats | None = None) -> None:
        self.count = len(splats)
        self.degree = min(splats.sh_degree, MAX_DEGREE)
        self.antialiased = splats.antialiased
        starts = range(0, self.count, PART)
        self.parts = [self._part(splats, selected, slice(first, first + PART)) for first in counted(starts)]

        positions = splats.positions
        if not np.isfinite(positions).all():
            positions = positions[np.isfinite(positions).all(axis=1)]
        if not len(positions):
            positions = np.zeros((1, 3), np.float32)
        sample = positions[:: 1 + len(positions) // CORE_SAMPLE]
        self.bounds = _corners(np.array([(axis.min(), axis.max()) for axis in positions.T]))
        # A capture's stray splats make its bounds far larger than its subject.
        self.core = _corners(np.percentile(sample, [CORE_PERCENTILE, 100 - CORE_PERCENTILE], axis=0).T)

    def _part(self, splats: Splats, selected: Floats | None, chosen: slice) -> Part:
        count = len(splats.positions[chosen])
        rows = -(-count // SPLATS_PER_ROW)
        shapes = np.zeros((rows * SPLATS_PER_ROW, 12), np.float32)
        shapes[:count, :3] = splats.positions[chosen]
        shapes[:count, 3] = splats.opacities[chosen]
        shapes[:count, 4:7] = splats.scales[chosen]
        shapes[:count, 7] = 0 if selected is None else selected[chosen]
        shapes[:count, 8:] = splats.rotations[chosen]

        terms = (self.degree + 1) ** 2
        harmonics = np.zeros((rows * SPLATS_PER_ROW, -(-3 * terms // 4) * 4), np.float32)
        harmonics[:count, : 3 * terms] = splats.harmonics[chosen, :terms].reshape(count, -1)
        return Part(
            count,
            texture_of(shapes.reshape(rows, -1, 4), "RGBA32F"),
            texture_of(harmonics.reshape(rows, -1, 4), "RGBA16F"),
        )


def _corners(ranges: Doubles) -> Doubles:
    """A box's corners (4, 8), as homogeneous columns, from its range along each axis (3, 2)."""
    return np.array(list(itertools.product(*ranges, [1])), np.float64).T
