"""Fewer splats, and fewer bands of colour."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .camera import Camera
from .rays import Ellipsoids, Progress, Sight, survey, varied
from .splats import Splats
from .subsets import Indices, subset


def reduction(
    splats: Splats, count: int, cameras: Sequence[Camera] = (), progress: Progress | None = None
) -> tuple[Indices, Splats]:
    """The sorted rows that survive, and their new values, which may differ from the old ones in every field."""
    rows = most_important(splats, count, cameras, progress)
    return rows, subset(splats, rows)


def reduced(splats: Splats, count: int, cameras: Sequence[Camera] = (), progress: Progress | None = None) -> Splats:
    return reduction(splats, count, cameras, progress)[1]


def most_important(
    splats: Splats, count: int, cameras: Sequence[Camera] = (), progress: Progress | None = None
) -> Indices:
    """The sorted rows of the `count` splats that add most to the pictures."""
    scores = splats.opacities * (0 if cameras else 1)
    if cameras:

        def measure(sight: Sight) -> tuple[Indices, np.ndarray]:
            return sight.rows, sight.totals(sight.alphas * sight.transmittances)

        for rows, weights in survey(Ellipsoids.of(splats), varied(cameras, 64), measure, 0):
            scores[rows] += weights
    return np.sort(np.argsort(-scores)[:count])


def with_sh_degree(splats: Splats, degree: int) -> Splats:
    """Without the bands above `degree`. Splats that have no more than that stay as they are."""
    return replace(splats, harmonics=np.ascontiguousarray(splats.harmonics[:, : (degree + 1) ** 2]))
