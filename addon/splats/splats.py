"""A set of Gaussians."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from .arrays import Doubles, Floats

SH_CONSTANT = 0.5 / math.sqrt(math.pi)  # colour = 0.5 + SH_CONSTANT * the first coefficient + ...


@dataclass(frozen=True, eq=False)
class Splats:
    """Gaussians in physical units. File encodings (logs, logits) stay in formats/."""

    positions: Floats  # (n, 3), relative to `origin`
    scales: Floats  # (n, 3), one standard deviation
    rotations: Floats  # (n, 4), unit quaternions, w first
    opacities: Floats  # (n,)
    harmonics: Floats  # (n, k, 3), constant term first
    origin: Doubles = field(default_factory=lambda: np.zeros(3))  # not zero where float32 cannot hold the place
    antialiased: bool = False  # trained with Mip-Splatting's screen filter
    up: Doubles | None = None  # a unit vector, where it is known

    @classmethod
    def unfilled(cls, count: int, sh_degree: int, by_term: bool = False) -> Self:
        """With arrays that are yet to be written. With `by_term`, each term of the harmonics is whole in memory."""

        def rows(*shape: int) -> Floats:
            return np.empty((count, *shape), np.float32)

        terms = (sh_degree + 1) ** 2
        harmonics = np.empty((terms, count, 3), np.float32).swapaxes(0, 1) if by_term else rows(terms, 3)
        return cls(rows(3), rows(3), rows(4), rows(), harmonics)

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def sh_degree(self) -> int:
        return math.isqrt(self.harmonics.shape[1]) - 1

    @property
    def bounds(self) -> Floats:
        """The lowest and the highest corner (2, 3) of the box around the positions, of which there must be some."""
        return np.array([(axis.min(), axis.max()) for axis in self.positions.T]).T
