"""The presets: what each step's rates are, and when splats are added and removed."""

from dataclasses import dataclass, replace

from ..settings import TrainSettings

NEAR_PER_EXTENT = 0.04
RANDOM_SEEDS = 100_000


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's. Steps count from 1, and lengths are in units of the capture's extent."""

    steps: int = 30_000
    ssim_weight: float = 0.2
    steps_per_sh_degree: int = 1000

    position_rate: float = 1.6e-4
    final_position_rate: float = 1.6e-6
    decay_steps: int = 30_000
    log_scale_rate: float = 0.005
    rotation_rate: float = 0.001
    opacity_rate: float = 0.025
    colour_rate: float = 0.0025
    harmonics_rate: float = 0.0025 / 20
    first_decay: float = 0.9
    second_decay: float = 0.999

    grow_after: int = 500
    grow_before: int = 15_000
    grow_interval: int = 100
    pull_threshold: float = 2e-4
    largest_cloned: float = 0.01
    least_opacity: float = 0.005
    largest_kept: float = 0.1  # from the first opacity reset on
    reset_interval: int = 3000
    reset_opacity: float = 0.01

    def grows_at(self, step: int) -> bool:
        return self.grow_after < step < min(self.grow_before, self.steps) and step % self.grow_interval == 0

    def resets_at(self, step: int) -> bool:
        return step < min(self.grow_before, self.steps) and step % self.reset_interval == 0

    def rescaled(self, steps: int) -> "Recipe":
        """The same schedule over another number of steps."""
        timed = ("steps_per_sh_degree", "decay_steps", "grow_after", "grow_before", "reset_interval")
        return replace(
            self, steps=steps, **{name: max(1, round(getattr(self, name) * steps / self.steps)) for name in timed}
        )


PAPER = Recipe()
SHORT = replace(PAPER, reset_interval=PAPER.steps)  # an opacity reset takes too long to recover from
PRESETS = {"draft": SHORT.rescaled(1000), "standard": SHORT.rescaled(4000), "best": SHORT.rescaled(12_000)}


def recipe_for(settings: TrainSettings) -> Recipe:
    if settings.preset == "paper":
        return replace(PAPER, steps=settings.steps or PAPER.steps)
    recipe = PRESETS[settings.preset]
    return recipe.rescaled(settings.steps or recipe.steps)
