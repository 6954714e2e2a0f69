"""The training loop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from ..capture import Capture
from ..errors import InputError
from ..raster import Device
from ..raster.canvas import Canvas
from ..raster.table import parameter_table, splats_of
from ..settings import MOST_SPLATS, TrainSettings
from ..splats import Splats
from . import checkpoint
from .density import grow_and_prune, reset_opacity
from .evaluation import Score, evaluate
from .model import Model
from .photos import Photos
from .planning import Planner
from .recipe import recipe_for
from .seeding import seed_splats
from .stepper import Stepper

# Two tables and a third while density control runs, or the rasteriser's buffers; and half as much again to spare.
BYTES_PER_SPLAT_AND_FIELD = 12
BYTES_PER_SPLAT = 500
RECENT_STEPS = 50


class OutOfMemory(Exception):
    """Training cannot go on. The splats so far, and a checkpoint, can still be had."""


@dataclass(frozen=True)
class Figures:
    splats: int
    loss: float
    psnr: float


class Trainer:
    def __init__(
        self,
        capture: Capture,
        settings: TrainSettings,
        device: Device,
        on_photo: Callable[[int, int], None] = lambda done, total: None,
    ) -> None:
        self.capture, self.settings, self.device = capture, settings, device
        self.recipe = recipe_for(settings)
        self.step, self.total_steps = 0, self.recipe.steps
        views, _ = capture.split(settings.holdout)
        if not views:
            raise InputError(f"{capture.source}: no photos are left to train on")
        self._run = checkpoint.describe_run(settings, views)
        self._recent = np.zeros((0, 2))  # loss and PSNR of the steps before the current plan

        photos = Photos(views, settings.max_size, device)
        photos.preload(on_photo)
        cameras = [camera.relative_to(capture.origin) for camera in photos.cameras]
        self._planner = Planner(self.recipe, settings, photos, cameras, capture.extent)
        self._canvas = Canvas(device, max(c.width for c in cameras), max(c.height for c in cameras))
        self.most_splats = self._splat_budget()
        seeds = seed_splats(
            capture, cameras, settings.sh_degree, self.most_splats, np.random.default_rng(settings.seed)
        )
        self._adopt(Model(device, parameter_table(seeds, device)))
        everything = torch.arange(len(seeds), device=device.memory)
        self.model.rebuild(everything, fresh=everything < 0)

    def advance(self) -> None:
        """Starts one step. Only the last of a plan waits for the device."""
        with self._surviving_out_of_memory():
            if not self.stepper.steps_left:
                self.stepper.begin(self._planner.plan(self.step))
            self.stepper.step()
            self.step += 1
            if not self.stepper.steps_left:
                self._recent = self._recent_figures()
                self._control_density()

    def _control_density(self) -> None:
        recipe, step = self.recipe, self.step
        if recipe.grows_at(step):
            self.stepper.release()
            random = torch.Generator().manual_seed(self.settings.seed * 1_000_003 + step)
            grow_and_prune(self.model, recipe, step, self.capture.extent, self.most_splats, random)
            self.device.release_cache()
        if recipe.resets_at(step):
            reset_opacity(self.model, recipe.reset_opacity)

    def figures(self) -> Figures:
        """Waits for the device. The loss and the PSNR are means over recent steps."""
        recent = self._recent
        if self.stepper.steps_left:
            with self._surviving_out_of_memory():
                recent = self._recent_figures()
        loss, psnr = recent.mean(0) if len(recent) else (0.0, 0.0)
        return Figures(self.model.parameters.count, float(loss), float(psnr))

    def splats(self) -> Splats:
        return replace(splats_of(self.model.parameters), origin=self.capture.origin)

    def evaluate(self) -> Score | None:
        if not self.settings.holdout:
            return None
        self.stepper.release()
        return evaluate(self.splats(), self.capture, self.device, self.settings.max_size)

    def save_checkpoint(self, path: Path) -> None:
        checkpoint.save(path, self._run, self.step - self.stepper.steps_lost, self.model)

    def load_checkpoint(self, path: Path) -> None:
        self.step, model = checkpoint.load(path, self._run, self.device)
        if model.parameters.fields != self.model.parameters.fields:
            raise InputError(f"{path}: this checkpoint's splats do not match its settings")
        self._adopt(model)

    def _adopt(self, model: Model) -> None:
        self.model = model
        self.stepper = Stepper(model, self.recipe, self._canvas)

    def _splat_budget(self) -> int:
        fields = 11 + 3 * (self.settings.sh_degree + 1) ** 2
        fitting = self.device.free_bytes() // (BYTES_PER_SPLAT + BYTES_PER_SPLAT_AND_FIELD * fields)
        return max(1, min(self.settings.max_splats or MOST_SPLATS, fitting))

    def _recent_figures(self) -> np.ndarray:
        errors, weight = self.stepper.settle(), self.recipe.ssim_weight
        losses = (1 - weight) * errors.absolute + weight * (1 - errors.similarity)
        return np.concatenate([self._recent, np.c_[losses, errors.psnr]])[-RECENT_STEPS:]

    @contextmanager
    def _surviving_out_of_memory(self) -> Iterator[None]:
        try:
            yield
        except (MemoryError, torch.OutOfMemoryError) as error:
            self.step -= self.stepper.steps_lost
            self.stepper.abandon()
            raise OutOfMemory(
                f"memory ran out at step {self.step:,}, with {self.model.parameters.count:,} splats"
            ) from error
