"""Where each pixel of a pinhole view lies in the photo that a real lens took."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.polynomial.chebyshev import chebder, chebpts1, chebvander
from numpy.typing import NDArray

from ..splats import Doubles

NODES = chebpts1(48)  # where a lens is sampled, on each axis of the pinhole picture, from -1 to 1
TOLERANCE = 1e-7  # of the photo's size


@dataclass(frozen=True, eq=False)
class LensWarp:
    """Any lens as a Chebyshev series. The usual ones are polynomials, and take 72 numbers or fewer."""

    coefficients: Doubles  # (2, terms in y, terms in x)
    wraps: ClassVar[bool] = False

    @classmethod
    def through(cls, samples: Doubles) -> "LensWarp":
        """From the places (2, NODES, NODES) in the photo, as fractions of its size."""
        solve = np.linalg.inv(chebvander(NODES, len(NODES) - 1))
        coefficients = solve @ samples @ solve.T
        terms = 1 + np.argwhere(np.abs(coefficients) > TOLERANCE)[:, 1:].max()
        return cls(coefficients[:, :terms, :terms].copy())

    def places(self, x: Doubles, y: Doubles) -> Doubles:
        """Fractions (2, rows, columns) of the photo's size, for the view's columns and rows, given from -1 to 1."""
        places = _evaluate(self.coefficients, x, y)
        if self._folds:
            places[:, self._folded(x, y)] = -1
        return places

    @cached_property
    def _folds(self) -> bool:
        return bool(self._folded(NODES, NODES).any())

    def _folded(self, x: Doubles, y: Doubles) -> NDArray[np.bool]:
        """Where a strong polynomial has turned back, and would show the photo a second time, mirrored."""
        across, down = (_evaluate(chebder(self.coefficients, axis=axis), x, y) for axis in (2, 1))
        folded: NDArray[np.bool] = (across[0] <= 0) | (across[0] * down[1] <= across[1] * down[0])
        return folded


def _evaluate(series: Doubles, x: Doubles, y: Doubles) -> Doubles:
    values: Doubles = chebvander(y, series.shape[1] - 1) @ series @ chebvander(x, series.shape[2] - 1).T
    return values


@dataclass(frozen=True, eq=False)
class CubeFace:
    """A square view of 90° in an equirectangular photo."""

    face_from_camera: Doubles  # (3, 3)
    wraps: ClassVar[bool] = True

    def places(self, x: Doubles, y: Doubles) -> Doubles:
        right, down, forward = (a * x + b * y[:, None] + c for a, b, c in self.face_from_camera.T)
        longitude, latitude = np.arctan2(right, forward), np.arctan2(down, np.hypot(right, forward))
        return np.stack([longitude / (2 * np.pi) + 0.5, latitude / np.pi + 0.5])


type Warp = LensWarp | CubeFace

CUBE_FACES = {
    name: CubeFace(np.array([np.cross(down, forward), down, forward], np.float64))
    for name, down, forward in (
        ("front", (0, 1, 0), (0, 0, 1)),
        ("right", (0, 1, 0), (1, 0, 0)),
        ("back", (0, 1, 0), (0, 0, -1)),
        ("left", (0, 1, 0), (-1, 0, 0)),
        ("top", (0, 0, 1), (0, -1, 0)),
        ("bottom", (0, 0, -1), (0, 1, 0)),
    )
}
