"""A real lens, as camera files describe it."""

from dataclasses import dataclass

import numpy as np

from ..splats import Camera

LARGEST = 1e15  # of any number in a camera file. Beyond it is damage, whose squares would overflow


@dataclass(frozen=True)
class Lens:
    """One of COLMAP's camera models, with its parameters in COLMAP's order."""

    model: str
    width: int
    height: int
    parameters: tuple[float, ...]

    @classmethod
    def of_pinhole(cls, camera: Camera) -> "Lens":
        return cls("PINHOLE", camera.width, camera.height, (*camera.focal, *camera.principal_point))

    @property
    def is_pinhole(self) -> bool:
        return self.model in ("PINHOLE", "SIMPLE_PINHOLE")

    @property
    def is_possible(self) -> bool:
        """False for what only a damaged file gives."""
        focal = self.parameters[: 1 if self.model.startswith(("SIMPLE", "RADIAL")) else 2]
        sizes = self.width, self.height, *focal
        return all(1 / LARGEST < size < LARGEST for size in sizes) and all(abs(x) < LARGEST for x in self.parameters)

    def pinhole(self) -> Camera:
        """The camera of a lens that `is_pinhole`, at the origin."""
        *focal, x, y = self.parameters
        return Camera(self.width, self.height, (focal[0], focal[-1]), (x, y), np.eye(4))
