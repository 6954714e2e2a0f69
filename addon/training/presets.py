"""The presets. docs/benchmarks.md says what each ingredient is worth."""

import math
from dataclasses import replace

from ..settings import TrainSettings
from .density import SplitByTug
from .recipe import Optimiser, Recipe

PAPER = Recipe()

STANDARD = Recipe(
    optimiser=Optimiser(
        position=8e-4,
        position_decay=0.03,
        position_per_size=0.05,
        position_per_size_decay=0.2,
        log_scale=0.05,
        rotation=0.008,
        opacity_logit=0.13,
        colour=0.012,
        harmonics=0.002,
        cool_down=0.3,
        first_decay=0.8,
        second_decay=0.99,
        sparse=True,
    ),
    density=SplitByTug(),
    ssim_weight=0.4,
    share_per_sh_degree=0.06,
    zooms=((0.0, 0.125), (0.08, 0.25), (0.35, 0.5), (0.8, 1.0)),
    seeds_per_pixel=0.06,
    absorbs_exposure=True,
    noisy_background=True,
)
DRAFT = replace(
    STANDARD,
    density=SplitByTug(rounds=14, seen_per_pixel=0.06),
    zooms=((0.0, 0.125), (0.25, 0.25), (0.8, 0.5)),
    seeds_per_pixel=0.03,
)
BEST = replace(
    STANDARD,
    density=SplitByTug(rounds=40, seen_per_pixel=0.4, tug_threshold=0.2),
    zooms=((0.0, 0.25), (0.1, 0.5), (0.5, 1.0)),
)

# With the steps that each takes for 100 photos.
PRESETS = {"draft": (DRAFT, 900), "standard": (STANDARD, 3000), "best": (BEST, 8000)}
FEWEST_PHOTOS = 25  # fewer need no fewer steps
GPU_EFFORT = 2  # a GPU gets through twice the steps before anybody has had to wait


def recipe_for(settings: TrainSettings, photos: int, on_gpu: bool) -> Recipe:
    if settings.preset == "paper":
        return replace(PAPER, steps=settings.steps or PAPER.steps)
    recipe, usual_steps = PRESETS[settings.preset]
    # More photos mean a larger scene, in which each splat is seen less often; but also more views of the same things.
    effort = math.sqrt(max(photos, FEWEST_PHOTOS) / 100) * (GPU_EFFORT if on_gpu else 1)
    steps = settings.steps or round(effort * usual_steps / 100) * 100
    return replace(recipe, steps=steps, schedule_steps=steps)
