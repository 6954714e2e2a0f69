"""What the ingredients of the default recipe are worth, and how it copes with harder photos and views."""

import math
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from splatsmith.addon.capture import Capture, View
from splatsmith.addon.settings import TrainSettings
from splatsmith.addon.training import Trainer, evaluate
from splatsmith.addon.training.density import CloneAndSplit
from splatsmith.addon.training.recipe import Optimiser, Recipe

from .bench import Bench
from .training import train_to

EXPOSURE_STOPS, WHITE_BALANCE_STOPS, CORNER_STOPS = 0.7, 0.15, 1.5
GAMMA = 2.2


def without_each_ingredient(recipe: Recipe) -> dict[str, Recipe]:
    def optimiser(**changes: float) -> Recipe:
        return replace(recipe, optimiser=replace(recipe.optimiser, **changes))

    paper = Optimiser()
    rates = ("position", "log_scale", "rotation", "opacity_logit", "colour", "harmonics")
    cloning = CloneAndSplit(after=0, before=recipe.steps // 2, reset_interval=recipe.steps)
    return {
        "the whole recipe": recipe,
        "the paper's rates": optimiser(**{name: getattr(paper, name) for name in rates}),
        "the paper's momentum": optimiser(first_decay=paper.first_decay),
        "no position rate by size": optimiser(position_per_size=0),
        "no cool-down": optimiser(cool_down=0),
        "updating every splat": optimiser(sparse=False),
        "the paper's clone and split": replace(recipe, density=cloning),
        "full size throughout": replace(recipe, zooms=((0.0, 1.0),)),
        "a black background": replace(recipe, noisy_background=False),
        "every seed point": replace(recipe, seeds_per_pixel=math.inf),
    }


def _trained(bench: Bench, capture: Capture, settings: TrainSettings, recipe: Recipe | None) -> tuple[Trainer, float]:
    trainer = Trainer(capture, settings, bench.device, recipe)
    return trainer, train_to(trainer, trainer.total_steps)


def _record(bench: Bench, table: str, name: str, capture: Capture, recipe: Recipe) -> None:
    trainer, seconds = _trained(bench, capture, bench.settings(bench.options.scene), recipe)
    splats = trainer.splats()
    score = evaluate(splats, bench.capture, bench.device, bench.options.max_size)
    bench.results.add(table, name, seconds=seconds, psnr=score.psnr, ssim=score.ssim, splats=len(splats))


def _recipe(bench: Bench) -> Recipe:
    return Trainer(bench.capture, bench.settings(bench.options.scene), bench.device).recipe


def ablation(bench: Bench) -> None:
    for name, recipe in without_each_ingredient(_recipe(bench)).items():
        _record(bench, "ablation", name, bench.capture, recipe)


def disturbed(view: View, path: Path, random: np.random.Generator) -> View:
    """The photo with another exposure and white balance, and darker corners."""
    pixels = np.array(Image.open(view.photo).convert("RGBA"))
    y, x = (np.linspace(-size, size, size) for size in pixels.shape[:2])
    rho = (x**2 + y[:, None] ** 2) / (x[0] ** 2 + y[0] ** 2)
    stops = EXPOSURE_STOPS * random.uniform(-1, 1) + WHITE_BALANCE_STOPS * random.uniform(-1, 1, 3)
    pixels[..., :3] = (pixels[..., :3] * 2 ** ((stops - CORNER_STOPS * rho[..., None]) / GAMMA)).round().clip(0, 255)
    Image.fromarray(pixels).save(path, compress_level=1)
    return replace(view, photo=path)


def exposure(bench: Bench) -> None:
    """The held-out photos stay as they are."""
    recipe, random = _recipe(bench), np.random.default_rng(0)
    training, held_out = bench.capture.split(holdout=True)
    with tempfile.TemporaryDirectory() as folder:
        views = tuple(disturbed(view, Path(folder, f"{index}.png"), random) for index, view in enumerate(training))
        harder = replace(bench.capture, views=views, test_views=tuple(held_out))
        for photos, capture in ("clean", bench.capture), ("disturbed", harder):
            for name, absorbs in ("absorbed", True), ("not absorbed", False):
                _record(bench, "exposure", f"{photos}, {name}", capture, replace(recipe, absorbs_exposure=absorbs))


def zoom(bench: Bench) -> None:
    """Trains at a quarter of the photos' size, so that there are photos four times as large to compare with."""
    full = max(max(camera.width, camera.height) for camera in bench.held_out_cameras)
    sizes = {"quarter": max(1, full // 16), "same": max(16, full // 4), "fourfold": full}
    for name, antialiased in ("plain", False), ("anti-aliased", True):
        settings = replace(bench.settings(bench.options.scene), max_size=sizes["same"], antialiased=antialiased)
        splats = _trained(bench, bench.capture, settings, None)[0].splats()
        scores = {
            f"psnr_{key}": evaluate(splats, bench.capture, bench.device, size).psnr for key, size in sizes.items()
        }
        bench.results.add("zoom", name, **scores)
