"""Which way is up, judged by how people hold cameras."""

from collections.abc import Sequence

import numpy as np

from ..splats import Doubles

# EXIF orientation -> the direction, among the stored pixels, of the top of the picture as it is shown.
TOPS = {3: (0, 1, 0), 4: (0, 1, 0), 5: (-1, 0, 0), 6: (-1, 0, 0), 7: (1, 0, 0), 8: (1, 0, 0)}
USUAL_TOP = (0, -1, 0)
USUAL_ROLL = np.radians(5)  # a photo tilted by much more than this counts for little
PRIOR_WEIGHT = 0.01
SNAP_ANGLE = np.radians(2)  # the estimate is no better than this, so a world this close to Z-up is Z-up


def estimate_up(camera_from_world: Doubles, orientations: Sequence[int], z_up_by_custom: bool) -> Doubles:
    """The unit vector, for rotations (n, 3, 3) and their photos' EXIF orientations.

    People pitch a camera freely but keep its horizon level, so up is square to all the horizons. Where those are
    parallel, the cameras' mean up decides the rest.
    """
    tops = np.array([TOPS.get(orientation, USUAL_TOP) for orientation in orientations], np.float64)
    ups, forwards = np.einsum("ni,nij->nj", tops, camera_from_world), camera_from_world[:, 2]
    horizons = np.cross(forwards, ups)
    z = np.array([0.0, 0.0, 1.0])
    if z_up_by_custom and np.median(np.abs(horizons @ z)) < 1e-4 and ups.mean(0) @ z > -1e-4:
        return z
    up, roll = _level(ups, forwards)
    if roll > 2 * USUAL_ROLL:
        # Portrait photos that lost their EXIF tag. Their top is one side or the other; cameras mostly look down.
        sideways_up, sideways_roll = _level(horizons, forwards)
        if sideways_roll < roll / 3:
            up = sideways_up if forwards.mean(0) @ sideways_up < 0 else -sideways_up
    return z if up @ z > np.cos(SNAP_ANGLE) else up


def _level(ups: Doubles, forwards: Doubles) -> tuple[Doubles, float]:
    """The direction that leaves these cameras most nearly level, and their median roll about it."""
    horizons, prior = np.cross(forwards, ups), ups.mean(0)
    if np.linalg.norm(prior) < 0.3:  # the tops cancel when a drone looks straight down
        prior = prior - forwards.mean(0)
    if np.linalg.norm(prior) < 1e-6:
        prior = ups[0]
    up: Doubles = prior / np.linalg.norm(prior)
    for _ in range(20):
        weights = 1 / (1 + (horizons @ up / USUAL_ROLL) ** 2) ** 2
        scatter = (horizons.T * weights) @ horizons / weights.sum()
        up = np.linalg.solve(scatter + PRIOR_WEIGHT * np.eye(3), prior).astype(np.float64)
        up /= np.linalg.norm(up)
    return up, float(np.median(np.abs(horizons @ up)))
