"""What a preset consists of."""

from dataclasses import dataclass

import numpy as np

from ..raster.source import struct
from .density import CloneAndSplit, Strategy

NEAR_PER_EXTENT = 0.04
GOLDEN_STRIDE = 40503  # 2^16 divided by the golden ratio: its multiples fill the range evenly


@dataclass(frozen=True)
class Optimiser:
    """Adam's settings. The defaults are the paper's, and lengths are in units of the capture's extent."""

    position: float = 1.6e-4
    position_decay: float = 0.01  # by the end of the schedule, log-linearly
    position_per_size: float = 0.0
    position_per_size_decay: float = 1.0
    log_scale: float = 0.005
    rotation: float = 0.001
    opacity_logit: float = 0.025
    colour: float = 0.0025
    harmonics: float = 0.0025 / 20
    cool_down: float = 0.0  # the last share of the schedule, over which every rate falls evenly to `coolest` of itself
    coolest: float = 0.03
    first_decay: float = 0.9
    second_decay: float = 0.999
    # Updates only the splats that were in the picture. Their moments then differ in age, so no bias is corrected:
    # a young splat takes larger steps, as it should.
    sparse: bool = False

    def rates(self, numbers: np.ndarray, schedule_steps: int, extent: float) -> np.ndarray:
        """The `Rates` of the steps with these numbers."""
        progress = np.minimum(numbers / schedule_steps, 1)
        factor = np.interp(progress, [1 - self.cool_down, 1], [1, self.coolest]) if self.cool_down else 1.0
        if not self.sparse:
            factor = factor * np.sqrt(1 - self.second_decay**numbers) / (1 - self.first_decay**numbers)
        rates = np.zeros(len(numbers), struct("Rates").dtype)
        for name in ("position", "position_per_size", "log_scale", "rotation", "opacity_logit", "colour", "harmonics"):
            rates[name] = factor * getattr(self, name)
        rates["position"] *= extent * self.position_decay**progress
        rates["position_per_size"] *= self.position_per_size_decay**progress
        rates["dither"] = numbers * GOLDEN_STRIDE % 2**16
        return rates


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's. Steps count from 1, and shares are of the schedule."""

    steps: int = 30_000
    schedule_steps: int = 30_000  # more than `steps` if the run is to stop early
    optimiser: Optimiser = Optimiser()
    density: Strategy = CloneAndSplit()  # noqa: RUF009 (frozen)
    ssim_weight: float = 0.2
    share_per_sh_degree: float = 1 / 30
    zooms: tuple[tuple[float, float], ...] = ((0.0, 1.0),)  # from each share on, the pictures' size
    seeds_per_pixel: float = np.inf  # at most, of one photo
    noisy_background: bool = False  # also behind opaque photos, for which it is otherwise black
    absorbs_exposure: bool = False

    def sh_degrees(self, numbers: np.ndarray) -> np.ndarray:
        return np.asarray(numbers // max(1, round(self.share_per_sh_degree * self.schedule_steps)))

    def zoom_after(self, done: int) -> tuple[float, int]:
        """The zoom of the next step, and the last step that has it."""
        ends = [round(share * self.schedule_steps) for share, _ in self.zooms[1:]] + [self.steps]
        return next((zoom, end) for (_, zoom), end in zip(self.zooms, ends, strict=True) if done < end)
