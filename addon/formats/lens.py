"""A real lens, as camera files describe it."""

from dataclasses import dataclass

import numpy as np

from ..splats import Camera


@dataclass(frozen=True)
class Lens:
    """One of COLMAP's camera models, with its parameters in COLMAP's order."""

    model: str
    width: int
    height: int
    parameters: tuple[float, ...]

    @property
    def is_pinhole(self) -> bool:
        return self.model in ("PINHOLE", "SIMPLE_PINHOLE")

    def pinhole(self) -> Camera:
        """The camera of a lens that `is_pinhole`, at the origin."""
        *focal, x, y = self.parameters
        return Camera(self.width, self.height, (focal[0], focal[-1]), (x, y), np.eye(4))
