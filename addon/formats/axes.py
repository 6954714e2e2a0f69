"""Which way is up in a file."""

from dataclasses import replace

import numpy as np

from ..splats import Doubles, Splats
from ..splats.transform import standing, transformed

AXES: dict[str, Doubles] = {
    sign + name: np.array([float(sign + "1") if name == other else 0 for other in "xyz"])
    for name in "xyz"
    for sign in ("", "-")
}
USUAL_UP = AXES["-y"]  # as COLMAP's cameras have it, and so most splat files


def turned_up(splats: Splats, up: Doubles) -> Splats:
    """The same scene in axes where `up` is up. Both stand the same way in Blender."""
    was = USUAL_UP if splats.up is None else splats.up
    return replace(splats if np.array_equal(was, up) else transformed(splats, standing(up).T @ standing(was)), up=up)
