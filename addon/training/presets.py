"""The presets. docs/benchmarks.md says what each ingredient is worth."""

import math
from dataclasses import dataclass, replace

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
    zooms=((0.0, 0.125), (0.12, 0.25), (0.55, 0.5), (0.87, 1.0)),
    seeds_per_pixel=0.06,
    absorbs_exposure=True,
    noisy_background=True,
)


@dataclass(frozen=True)
class Preset:
    """A recipe for 100 photos, and how it follows their number.

    More photos mean that each splat is seen less often, and so more steps. They also pin down more splats: with few
    photos, finer splats only learn each photo's own noise and blur.
    """

    recipe: Recipe
    steps: int
    density: SplitByTug
    steps_exponent: float = 0.2
    detail_exponent: float = 0.15
    fewest_epochs: int = 8
    zooms_for_many: tuple[tuple[float, float], ...] = ()  # from MANY_PHOTOS on, in place of the recipe's


PRESETS = {
    "draft": Preset(
        replace(STANDARD, zooms=((0.0, 0.125), (0.3, 0.25), (0.7, 0.5)), seeds_per_pixel=0.03),
        steps=1100,
        density=SplitByTug(rounds=15, until=0.7, seen_per_pixel=0.06, tug_threshold=0.3),
        fewest_epochs=2,
    ),
    "standard": Preset(STANDARD, steps=5600, density=SplitByTug()),
    "best": Preset(
        STANDARD,
        steps=10_000,
        density=SplitByTug(rounds=45, seen_per_pixel=0.4, tug_threshold=0.36),
        steps_exponent=0.4,
        detail_exponent=0.4,
        fewest_epochs=20,
        zooms_for_many=((0.0, 0.125), (0.08, 0.25), (0.4, 0.5), (0.78, 1.0)),
    ),
}
FEWEST_PHOTOS, MOST_PHOTOS = 25, 400  # beyond these, the number makes no more difference to the detail
MANY_PHOTOS = 80
USUAL_PIXELS = 400_000  # smaller photos are reduced less
GPU_EFFORT = 2  # a GPU gets through twice the steps before anybody has had to wait


def recipe_for(settings: TrainSettings, photos: int, pixels: float, on_gpu: bool) -> Recipe:
    if settings.preset == "paper":
        return replace(PAPER, steps=settings.steps or PAPER.steps)
    preset, hundreds = PRESETS[settings.preset], max(photos, FEWEST_PHOTOS) / 100
    steps = max(preset.steps * hundreds**preset.steps_exponent, preset.fewest_epochs * photos)
    steps = settings.steps or 100 * round(steps * (GPU_EFFORT if on_gpu else 1) / 100)
    threshold = preset.density.tug_threshold / min(hundreds, MOST_PHOTOS / 100) ** preset.detail_exponent
    zooms = preset.zooms_for_many if preset.zooms_for_many and photos >= MANY_PHOTOS else preset.recipe.zooms
    enlargement = 2 ** round(math.log2(max(1, USUAL_PIXELS / pixels)) / 2)
    return replace(
        preset.recipe,
        steps=steps,
        schedule_steps=steps,
        density=replace(preset.density, tug_threshold=threshold),
        zooms=tuple((share, min(1.0, zoom * enlargement)) for share, zoom in zooms),
    )
