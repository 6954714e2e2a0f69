"""Finding the splats that hang in the air and belong to nothing.

Being small, faint or alone is not enough, and nor is hanging before a distant background: spokes and leaves do that.
Nothing that ends a camera's view is a floater, since it would leave a hole.
"""

from collections.abc import Sequence

import numpy as np

from .arrays import Floats
from .blocks import for_each_block
from .camera import Camera
from .islands import crowds, island_sizes
from .progress import stage
from .rays import Ellipsoids, Sight, framed, survey, varied
from .space import Space
from .splats import Splats
from .subsets import Indices, Mask, shapes_at, well_formed

VIEWS = 48
# These are for a strength of 1.
CLUMP, CLUMP_SHARE = 400, 0.01  # the most splats in one floater, and their share of all
FAR, FAR_CROWD = 2.0, 100  # beyond that many radii, that many loose splats are trees, or the view through a window
FEW_CAMERAS, FEW_SHARE = 2, 0.1  # too few to have fixed a splat's place, and their share of all
HANGING = 0.15  # a gap, by `_gaps`
AT_LENS, LENS_GAP = 0.25, 0.5  # a share of the depth at which the scene begins, and the gap behind such a splat
BEGINNING, MIDDLE = 0.05, 0.5  # quantiles of the depths of the splats in a picture
SHOWING = 0.05  # the least transmittance of a splat that is not hidden


def find_floaters(splats: Splats, cameras: Sequence[Camera] = (), strength: float = 1.0) -> Mask:
    """True for each floater. `strength` 0 finds none, 1 is safe, and up to 3 trades real detail for more of them."""
    rows, found = np.flatnonzero(well_formed(splats)), np.zeros(len(splats), bool)
    if strength <= 0 or not len(rows):
        return found
    with stage(0, 0.02 if cameras else 0.2):
        splats = shapes_at(splats, rows)
        splats, cameras = Space.around(splats.positions.T).normalised(splats, cameras)
    with stage(0.02, 0.1) if cameras else stage(0.2, 1):
        loose = island_sizes(splats, strength) <= strength * min(CLUMP, CLUMP_SHARE * len(splats))
    if cameras:
        with stage(0.1, 1):
            found[rows] = _judged(splats, loose, cameras, strength)
    else:
        far = np.flatnonzero(loose & (np.linalg.norm(splats.positions, axis=1) > FAR))
        loose[far] = crowds(splats.positions[far], Space.around(splats.positions.T)) <= strength * FAR_CROWD
        found[rows] = loose
    return found


def _judged(splats: Splats, loose: Mask, cameras: Sequence[Camera], strength: float) -> Mask:
    """The floaters by what the cameras see, given the splats that are `loose` by their neighbourhood."""
    with stage(0, 0.05):
        ellipsoids, surveyed = Ellipsoids.of(splats), varied(cameras, VIEWS)
    sums, depths = np.zeros((len(splats), 3), np.float32), []
    with stage(0.05, 0.8):
        for rows, found, quantiles in survey(ellipsoids, surveyed, _measure):
            sums[rows] = sums.take(rows, axis=0) + found
            depths.append(quantiles)
    alphas, weights, gaps = sums.T
    gaps, missed = gaps / np.maximum(weights, 1e-20), alphas == 0
    hanging = gaps > HANGING / strength**0.5

    # The survey may have passed over the one camera that a floater was made for, so suspects face them all.
    suspects = np.flatnonzero(loose | hanging | missed)
    places = np.array([camera.position for camera in surveyed])
    alike = [np.linalg.norm(places - camera.position, axis=1).argmin() for camera in cameras]
    witnesses, before_beginning, before_middle = np.zeros((3, len(splats)), np.float32)

    def face_cameras(block: slice) -> None:
        rows = suspects[block]
        found = _in_pictures(ellipsoids.positions[:, rows], cameras, np.array(depths, np.float32)[alike])
        witnesses[rows], before_beginning[rows], before_middle[rows] = found

    with stage(0.8, 1):
        for_each_block(len(suspects), face_cameras)
    seldom_seen = hanging & (witnesses <= strength * min(FEW_CAMERAS, FEW_SHARE * len(cameras)))
    at_lens = (before_beginning > 1 / (AT_LENS * strength**0.5)) & ((gaps > LENS_GAP) | missed)
    backdrop = (witnesses > 0) & (before_middle < 1) & ~hanging & (weights >= SHOWING * alphas)
    return np.asarray((loose & ~backdrop) | seldom_seen | at_lens)


def _measure(sight: Sight) -> tuple[Indices, Floats, Floats]:
    weights = sight.alphas * sight.transmittances
    by_hit = (sight.alphas, weights, weights * _gaps(sight, weights))
    totals = np.stack([sight.totals(values) / sight.rays for values in by_hit], axis=1)
    sample = sight.depths[:: 1 + len(sight.rows) // 10_000] if len(sight.rows) else np.zeros(1)
    return sight.rows, totals, np.quantile(sample, [BEGINNING, MIDDLE]).astype(np.float32)


def _gaps(sight: Sight, weights: Floats) -> Floats:
    """The share of the way to what shows behind each hit that lies beyond it: 0 on a surface, or before a void."""
    distances = sight.distances[sight.hits]  # by depth, a sky beside the camera would hang before the sky ahead
    passing = np.maximum(sight.transmittances - weights, 1e-8)
    return ((sight.behind(weights) - distances * sight.behind(weights / distances)) / passing).clip(0, 1)


def _in_pictures(points: Floats, cameras: Sequence[Camera], depths: Floats) -> Floats:
    """(3, n): how many pictures hold each point, and the largest ratio of each of their two `depths` to its own."""
    found = np.zeros((3, points.shape[1]), np.float32)
    for camera, references in zip(cameras, depths, strict=True):
        local, _, beyond = framed(points, camera)
        inside = (beyond < 0) & (local[2] > 0)
        found[0] += inside
        np.maximum(found[1:], references[:, None] * (inside / np.maximum(local[2], 1e-6)), out=found[1:])
    return found
