"""Finding the splats that hang in the air and belong to nothing."""

from collections.abc import Sequence

import numpy as np

from .batches import Progress
from .camera import Camera
from .islands import adrift
from .splats import Splats
from .subsets import Mask


def find_floaters(
    splats: Splats, cameras: Sequence[Camera] = (), strength: float = 1.0, progress: Progress | None = None
) -> Mask:
    """True for each floater. `strength` 0 finds none, 1 is safe, and up to 3 trades real detail for more of them."""
    if strength <= 0 or not len(splats):
        return np.zeros(len(splats), bool)
    return adrift(splats, strength)
