"""The lens models of Blender's motion tracker."""

import numpy as np

from ..formats.lineup import Distortion
from ..splats import Doubles
from .warps import NODES, LensWarp

NUKE_ITERATIONS = 100


def tracker_warp(lens: Distortion) -> LensWarp:
    """Where each pixel of the footage, as Blender undistorts it, lies in the footage as it was shot."""
    focal = np.reshape(lens.focal, (2, 1, 1)) * [[[1]], [[-1]]]  # the tracker's y is up
    centre = np.reshape(lens.centre, (2, 1, 1))
    straight = (np.array(np.meshgrid(NODES, NODES)) / 2 + 0.5 - centre) / focal
    return LensWarp.through(centre + focal * _bent(straight, lens))


def _bent(straight: Doubles, lens: Distortion) -> Doubles:
    """Both are (2, ...), in focal lengths from the optical centre."""
    if lens.model == "NUKE":
        return _bent_as_nuke(straight, lens)
    if lens.model == "DIVISION":
        return straight / _radial(straight, lens)
    (x, y), (p1, p2) = straight, lens.tangential
    sideways = [p1 * (3 * x**2 + y**2) + 2 * p2 * x * y, p2 * (x**2 + 3 * y**2) + 2 * p1 * x * y]
    return straight * _radial(straight, lens) + np.array(sideways, np.float64)


def _bent_as_nuke(straight: Doubles, lens: Distortion) -> Doubles:
    """This model is stated the other way round, and in halves of the picture's longer side."""
    unit = 0.5 / min(lens.focal)
    bent = straight = straight / unit
    for _ in range(NUKE_ITERATIONS):
        stretch = _radial(bent, lens) + np.reshape(lens.tangential, (2, 1, 1)) * bent[::-1] ** 2
        bent = ((bent + straight * stretch) / 2).clip(-4, 4)  # half steps converge for strong lenses too
    return bent * unit


def _radial(points: Doubles, lens: Distortion) -> Doubles:
    return np.asarray(np.polynomial.polynomial.polyval((points**2).sum(0), (1, *lens.radial)), np.float64)
