"""What the compact formats share: sound values, and rotations as three numbers.

The work is done a column at a time, since NumPy is slow along rows of three or four.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..splats import Bytes, Floats, Splats
from ..splats.blocks import for_each_block, from_blocks
from ..splats.progress import stage
from ..splats.subsets import subset, well_formed

SMALLEST_SCALE = math.exp(-20)  # a scale of zero has no logarithm
LARGEST_COEFFICIENT = 1e4  # far beyond any colour, and its square is safe in float32


def packable(splats: Splats) -> Splats:
    """Without the flaws that a shared range or palette would spread from one splat to others."""
    with stage(0, 0.4):
        usable = from_blocks(len(splats), lambda block: well_formed(subset(splats, block)))
    if not usable.all():
        splats = subset(splats, usable)
    harmonics = splats.harmonics

    def is_tame(block: slice) -> bool:
        return bool(-LARGEST_COEFFICIENT <= harmonics[block].min() <= harmonics[block].max() <= LARGEST_COEFFICIENT)

    def normalised(block: slice) -> Floats:
        rotations = splats.rotations[block]
        return np.asarray(rotations / np.sqrt(np.einsum("ij,ij->i", rotations, rotations))[:, None])

    with stage(0.4, 0.8):
        if not all(for_each_block(len(splats), is_tame)):
            harmonics = np.nan_to_num(harmonics, posinf=0, neginf=0).clip(-LARGEST_COEFFICIENT, LARGEST_COEFFICIENT)
    with stage(0.8, 1):
        rotations = from_blocks(len(splats), normalised)
    return replace(splats, rotations=rotations, opacities=splats.opacities.clip(0, 1), harmonics=harmonics)


def log_scales(splats: Splats) -> Floats:
    return np.log(np.maximum(splats.scales, SMALLEST_SCALE))


def smallest_three(quaternions: Floats) -> tuple[Bytes, Floats]:
    """Each unit quaternion's largest component's index (n,), and the others in order (n, 3), stretched to ±1.

    The signs are those of the quaternion whose largest component is positive.
    """
    parts = np.ascontiguousarray(quaternions.T)
    sizes = np.abs(parts)
    is_late = np.maximum(sizes[2], sizes[3]) > np.maximum(sizes[0], sizes[1])
    is_odd = np.where(is_late, sizes[3] > sizes[2], sizes[1] > sizes[0])
    largest = 2 * is_late.view(np.uint8) + is_odd
    others = np.where(np.arange(3, dtype=np.uint8)[:, None] < largest, parts[:3], parts[1:])
    others *= np.copysign(np.float32(math.sqrt(2)), np.take_along_axis(parts, largest[None], 0))
    return largest, others.clip(-1, 1, out=others).T


def from_smallest_three(largest: NDArray[np.integer[Any]], others: Floats) -> Floats:
    """Unit quaternions (n, 4) from what `smallest_three` gives, however coarsely it was stored."""
    three = np.ascontiguousarray(others.T, np.float32) * np.float32(math.sqrt(0.5))
    squares = np.einsum("in,in->n", three, three)
    three /= np.sqrt(np.maximum(squares, 1))
    fourth = np.sqrt(np.maximum(1 - squares, 0))
    quaternions = np.empty((len(largest), 4), np.float32)
    for place in range(4):
        other = np.where(place < largest, three[min(place, 2)], three[max(place - 1, 0)])
        quaternions[:, place] = np.where(place == largest, fourth, other)
    return quaternions
