"""A set of Gaussians."""

import math
from dataclasses import dataclass, field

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

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def sh_degree(self) -> int:
        return math.isqrt(self.harmonics.shape[1]) - 1
