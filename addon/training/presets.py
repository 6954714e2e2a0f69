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

# For splats that are already trained: full size, and rates that fall from the start.
REFINING = replace(
    STANDARD,
    optimiser=replace(
        STANDARD.optimiser,
        position=2e-5,
        position_decay=1.0,
        position_per_size=0.01,
        position_per_size_decay=1.0,
        log_scale=0.03,
        rotation=0.004,
        opacity_logit=0.08,
        colour=0.006,
        harmonics=0.001,
        cool_down=1.0,
    ),
    density=SplitByTug(rounds=4, until=0.5),
    share_per_sh_degree=0,
    zooms=((0.0, 1.0),),
)
# For takes that are laid over each other: gentler still, and with no density control.
MERGING = replace(REFINING, optimiser=replace(REFINING.optimiser, pace=0.2), density=SplitByTug(until=0))


@dataclass(frozen=True)
class Preset:
    """A recipe for 100 photos, and how it follows their number.

    More photos mean that each splat is seen less often, and so more steps. They also pin down more splats: with few
    photos, finer splats only learn each photo's own noise and blur.
    """

    recipe: Recipe
    steps: int
    steps_exponent: float = 0.2
    detail_exponent: float = 0.15
    fewest_epochs: int = 8


PRESETS = {
    "draft": Preset(
        replace(
            STANDARD,
            density=SplitByTug(rounds=15, until=0.7, seen_per_pixel=0.06, tug_threshold=0.3),
            zooms=((0.0, 0.125), (0.3, 0.25), (0.7, 0.5)),
            seeds_per_pixel=0.03,
        ),
        steps=1100,
        fewest_epochs=2,
    ),
    "standard": Preset(STANDARD, steps=5150, steps_exponent=0.1),
    "best": Preset(
        replace(
            STANDARD,
            density=SplitByTug(rounds=45, seen_per_pixel=0.4, tug_threshold=0.36),
            zooms=((0.0, 0.125), (0.08, 0.25), (0.4, 0.5), (0.78, 1.0)),
        ),
        steps=9000,
        steps_exponent=0.4,
        detail_exponent=0.4,
        fewest_epochs=20,
    ),
}
# Few photos leave much open, and a longer run only fits them more closely. Runs differ in what they guess there.
BEST_FOR_FEW = Preset(replace(STANDARD, takes=4, merging=MERGING), steps=22_600)

FEWEST_PHOTOS, MOST_PHOTOS = 25, 400  # beyond these, the number makes no more difference to the detail
MANY_PHOTOS = 80
PHOTOS_FOR_FINE_HARMONICS = 250  # with fewer, the higher bands are learnt more slowly, or they fit noise
USUAL_PIXELS = 400_000  # smaller photos are reduced less, and get more seeds for each pixel
MOST_CROWDING = 2.5
GPU_EFFORT = 2  # a GPU gets through twice the steps before anybody has had to wait
REFINING_SHARE = 0.15  # of the preset's steps
# The draft that tells refining what was cut away. A rough one errs on a few more pixels, which a short run can bear.
DRAFT_SIZE, ROUGH_DRAFT_SIZE = 800, 400
DRAFT_STEPS_PER_STEP = 2  # at most
FEWEST_DRAFT_STEPS = 100


def recipe_for(settings: TrainSettings, photos: int, pixels: float, on_gpu: bool) -> Recipe:
    if settings.preset == "paper":
        return replace(PAPER, steps=settings.steps or PAPER.steps)
    for_few = settings.preset == "best" and photos < MANY_PHOTOS and not settings.max_splats
    preset = BEST_FOR_FEW if for_few else PRESETS[settings.preset]
    return _fitted(preset, settings.steps, photos, pixels, on_gpu)


def refining_recipe_for(settings: TrainSettings, photos: int, pixels: float, on_gpu: bool) -> Recipe:
    return _fitted(_refining_preset(settings), settings.steps, photos, pixels, on_gpu)


def draft_settings_for(settings: TrainSettings, photos: int, on_gpu: bool) -> TrainSettings:
    """Those of the draft that comes before refining with `settings`: a whole one, unless it would dwarf the run."""
    refining_steps = settings.steps or _usual_steps(_refining_preset(settings), photos, on_gpu)
    whole = _usual_steps(PRESETS["draft"], photos, on_gpu)
    steps = min(whole, max(FEWEST_DRAFT_STEPS, DRAFT_STEPS_PER_STEP * refining_steps))
    size = min(settings.max_size, DRAFT_SIZE if steps == whole else ROUGH_DRAFT_SIZE)
    return TrainSettings("draft", steps=steps, max_size=size, sh_degree=0, holdout=settings.holdout)


def _refining_preset(settings: TrainSettings) -> Preset:
    whole = PRESETS.get(settings.preset, PRESETS["best"])
    return replace(whole, recipe=REFINING, steps=round(REFINING_SHARE * whole.steps), fewest_epochs=2)


def _usual_steps(preset: Preset, photos: int, on_gpu: bool) -> int:
    steps = max(preset.steps * _hundreds(photos) ** preset.steps_exponent, preset.fewest_epochs * photos)
    return int(100 * round(steps * (GPU_EFFORT if on_gpu else 1) / 100))


def _hundreds(photos: int) -> float:
    return max(photos, FEWEST_PHOTOS) / 100


def _fitted(preset: Preset, chosen_steps: int, photos: int, pixels: float, on_gpu: bool) -> Recipe:
    recipe, density = preset.recipe, preset.recipe.density
    assert isinstance(density, SplitByTug)
    steps = chosen_steps or _usual_steps(preset, photos, on_gpu)
    threshold = density.tug_threshold / _hundreds(min(photos, MOST_PHOTOS)) ** preset.detail_exponent
    smallness = max(1, USUAL_PIXELS / pixels)
    enlargement, crowding = 2 ** round(math.log2(smallness) / 2), min(smallness, MOST_CROWDING)
    return replace(
        recipe.rescaled(steps),
        optimiser=replace(recipe.optimiser, fine_harmonics_share=min(1, photos / PHOTOS_FOR_FINE_HARMONICS)),
        density=replace(density, tug_threshold=threshold),
        zooms=tuple((share, min(1.0, zoom * enlargement)) for share, zoom in recipe.zooms),
        seeds_per_pixel=recipe.seeds_per_pixel * crowding,
    )
