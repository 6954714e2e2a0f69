"""Some of a set's splats."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .splats import Splats

type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool_]


def subset(splats: Splats, rows: Indices | Mask | slice) -> Splats:
    return replace(
        splats,
        positions=splats.positions[rows],
        scales=splats.scales[rows],
        rotations=splats.rotations[rows],
        opacities=splats.opacities[rows],
        harmonics=splats.harmonics[rows],
    )


def with_sh_degree(splats: Splats, degree: int) -> Splats:
    """Without the bands above `degree`, if there are any. Nothing is copied."""
    return replace(splats, harmonics=splats.harmonics[:, : (degree + 1) ** 2])


def shapes_at(splats: Splats, rows: Indices) -> Splats:
    """A subset with only the base colours, which are a sixteenth of what is usually most of the memory."""
    return subset(with_sh_degree(splats, 0), rows)


def spread(counts: Indices) -> tuple[Indices, Indices]:
    """Each row `counts[row]` times, and beside it which of those times it is."""
    owners = np.arange(len(counts)).repeat(counts)
    return owners, np.arange(len(owners)) - (counts.cumsum() - counts)[owners]


def well_formed(splats: Splats) -> Mask:
    """Which splats have a place and a shape. One edit in Blender can take either away."""
    total = splats.opacities.copy()
    for field in (splats.positions, splats.scales, splats.harmonics[:, 0]):
        total += np.einsum("ni->n", field)
    lengths = np.einsum("ni,ni->n", splats.rotations, splats.rotations)
    return np.asarray(np.isfinite(total + lengths) & (lengths > 0))
