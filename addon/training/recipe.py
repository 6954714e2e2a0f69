"""What a preset consists of."""

from dataclasses import dataclass, replace

import numpy as np

from ..raster.source import struct
from ..raster.table import HIGHEST_KERNEL_DEGREE
from .density import CloneAndSplit, Strategy

NEAR_PER_EXTENT = 0.04
MERGING_SHARE = 0.01  # of the steps of a run with several takes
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
    fine_harmonics_share: float = 1.0  # of that rate, for the bands after the first
    pace: float = 1.0  # multiplies every rate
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
            rates[name] = self.pace * factor * getattr(self, name)
        rates["fine_harmonics"] = self.fine_harmonics_share * rates["harmonics"]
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
    takes: int = 1  # more are trained one after another, from different seeds, and then put together
    merging: "Recipe | None" = None  # what settles them together

    def rescaled(self, steps: int) -> "Recipe":
        return replace(self, steps=steps, schedule_steps=steps)

    def phases(self) -> list["Phase"]:
        """The takes and their merging, which share the steps."""
        each = int((1 - MERGING_SHARE) * self.steps / self.takes)
        if not self.merging or not each:
            return [Phase(self)]
        recipes = [*[self.rescaled(each)] * self.takes, self.merging.rescaled(self.steps - each * self.takes)]
        return [Phase(recipe, number, number * each) for number, recipe in enumerate(recipes)]

    def sh_degrees(self, numbers: np.ndarray) -> np.ndarray:
        if not self.share_per_sh_degree:
            return np.full_like(numbers, HIGHEST_KERNEL_DEGREE)
        return np.asarray(numbers // max(1, round(self.share_per_sh_degree * self.schedule_steps)))

    def zoom_after(self, done: int) -> tuple[float, int]:
        """The zoom of the next step, and the last step that has it."""
        ends = [round(share * self.schedule_steps) for share, _ in self.zooms[1:]] + [self.steps]
        return next((zoom, end) for (_, zoom), end in zip(self.zooms, ends, strict=True) if done < end)


@dataclass(frozen=True)
class Phase:
    """A part of a run, whose recipe counts steps from the part's start."""

    recipe: Recipe
    number: int = 0
    before: int = 0  # the steps of earlier phases

    @property
    def last(self) -> int:
        return self.before + self.recipe.steps
