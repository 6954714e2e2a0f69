"""The training loop."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from ..capture import Capture
from ..errors import InputError
from ..raster import Device
from ..raster.canvas import Canvas
from ..raster.loss import Errors
from ..raster.table import field_count, parameter_table, splats_of
from ..settings import MOST_SPLATS, TrainSettings
from ..splats import Splats
from . import checkpoint
from .density import Moment
from .evaluation import Score, evaluate
from .exposure import Exposures
from .model import Model
from .photos import Photos
from .planning import Planner
from .presets import recipe_for
from .recipe import Recipe
from .seeding import seed_splats
from .stepper import Stepper

# Two tables, and a third while density control runs; then the rasteriser's buffers, and some to spare.
BYTES_PER_SPLAT_AND_FIELD = 12
BYTES_PER_SPLAT = 500
BYTES_PER_PIXEL = 100  # the picture's gradient and the loss's planes
FEWEST_FITTING = 100
FEWEST_SEEDS = 5000  # seeds are not thinned below this for the sake of speed
RECENT_STEPS = 50
# torch's allocators, CUDA's driver and CuPy each raise a RuntimeError of their own.
OUT_OF_MEMORY = re.compile("out of memory|can't allocate memory|not enough memory")


class OutOfMemory(Exception):
    """Training cannot go on. The splats so far, and a checkpoint, can still be had."""


@dataclass(frozen=True)
class Figures:
    splats: int
    loss: float
    psnr: float


class Trainer:
    def __init__(self, capture: Capture, settings: TrainSettings, device: Device, recipe: Recipe | None = None) -> None:
        """Follows the settings' preset, unless it is given a recipe."""
        self.capture, self.settings, self.device = capture, settings, device
        views, _ = capture.split(settings.holdout)
        if not views:
            raise InputError(f"{capture.source}: no photos are left to train on")
        self._run = checkpoint.describe_run(settings, views)
        self._recent = np.zeros((0, 2))  # loss and PSNR of the steps before the current plan
        self._photos = Photos(views, settings.max_size, device)
        self._cameras = [camera.relative_to(capture.origin) for camera in self._photos.cameras]
        sizes = np.array([(camera.width, camera.height) for camera in self._cameras])
        self._canvas = Canvas(device, *sizes.max(0).tolist())
        self._pixels = float(sizes.prod(1).mean())
        self.exposures = Exposures(self._cameras, capture.extent)
        self.most_splats = self._splat_budget()
        self._follow(
            recipe or recipe_for(settings, len(views), self._pixels, on_gpu=device.memory.type == "cuda"), step=0
        )
        self._adopt(self._seed())

    @property
    def total_steps(self) -> int:
        return self.recipe.steps

    def advance(self) -> None:
        """Starts one step. Only the last of a plan waits for the device."""
        stepper, schedule = self.stepper, self.recipe.density.schedule(self.total_steps)
        with self._surviving_out_of_memory():
            if not stepper.steps_left:
                stop = next((step for step in schedule if step > self.step), self.total_steps)
                stepper.observing = stop in schedule
                stepper.begin(self._planner.plan(self.step, stop, self.exposures))
            stepper.step()
            self.step += 1
            if not stepper.steps_left:
                self._learn_from(stepper.settle())
                if self.step in schedule:
                    self._control_density()

    def _learn_from(self, errors: Errors) -> None:
        self._recent = self._recent_with(errors)
        if self.recipe.absorbs_exposure:
            assert self.stepper.plan
            self.exposures.learn(self.stepper.plan.chosen, errors, self.stepper.plan.progress)

    def _control_density(self) -> None:
        self.stepper.release()
        moment = Moment(
            step=self.step,
            total_steps=self.total_steps,
            extent=self.capture.extent,
            pixels=self._pixels,
            most_splats=self.most_splats,
            seed=self.settings.seed,
        )
        self.recipe.density.apply(self.model, moment)

    def figures(self) -> Figures:
        """Waits for the device. The loss and the PSNR are means over recent steps."""
        recent = self._recent
        if self.stepper.steps_left:
            with self._surviving_out_of_memory():
                recent = self._recent_with(self.stepper.settle())
        loss, psnr = recent.mean(0) if len(recent) else (0.0, 0.0)
        return Figures(self.model.parameters.count, float(loss), float(psnr))

    def splats(self) -> Splats:
        if self.step == self.total_steps:
            self.stepper.release()  # makes room for the copy
        return replace(
            splats_of(self.model.parameters), origin=self.capture.origin, antialiased=self.settings.antialiased
        )

    def evaluate(self) -> Score | None:
        if not self.settings.holdout:
            return None
        return evaluate(self.splats(), self.capture, self.device, self.settings.max_size)

    def save_checkpoint(self, path: Path) -> None:
        self.figures()  # repeats any steps that an overflow made void
        state = checkpoint.State(self.step, self.total_steps, self.model, self.exposures.fitted)
        checkpoint.save(path, self._run, state)

    def load_checkpoint(self, path: Path) -> None:
        state, recipe = checkpoint.load(path, self._run, self.device), self.recipe
        if state.total_steps != recipe.steps:
            recipe = replace(recipe, steps=state.total_steps, schedule_steps=state.total_steps)
        self._follow(recipe, state.step)
        self._adopt(state.model)
        self.exposures.fitted[:] = state.exposures

    def _follow(self, recipe: Recipe, step: int) -> None:
        self.recipe, self.step = recipe, step
        self._planner = Planner(recipe, self.settings, self._photos, self._cameras, self.capture.extent)
        self._planner.request_first_photo(step)  # it is decoded while the splats are seeded

    def _adopt(self, model: Model) -> None:
        self.model = model
        self.stepper = Stepper(model, self.recipe, self._canvas)

    def _seed(self) -> Model:
        most = int(min(self.most_splats, max(FEWEST_SEEDS, self.recipe.seeds_per_pixel * self._pixels)))
        random = np.random.default_rng(self.settings.seed)
        seeds = seed_splats(self.capture, self._cameras, self.settings.sh_degree, most, random)
        model = Model(self.device, parameter_table(seeds, self.device))
        everything = torch.arange(len(seeds), device=self.device.memory)
        model.rebuild(everything, fresh=everything < 0)
        return model

    def _splat_budget(self) -> int:
        each = BYTES_PER_SPLAT + BYTES_PER_SPLAT_AND_FIELD * field_count(self.settings.sh_degree)
        for_pictures = self._photos.most_bytes + BYTES_PER_PIXEL * self._canvas.width * self._canvas.height
        fitting = (self.device.free_bytes() - for_pictures) // each
        if fitting < FEWEST_FITTING:
            raise InputError(
                f"{self.device.description}: too little memory is free. Close programs, or lower the photo size"
            )
        return min(self.settings.max_splats or MOST_SPLATS, fitting)

    def _recent_with(self, errors: Errors) -> np.ndarray:
        weight = self.recipe.ssim_weight
        losses = (1 - weight) * errors.absolute + weight * (1 - errors.similarity)
        return np.concatenate([self._recent, np.c_[losses, errors.psnr]])[-RECENT_STEPS:]

    @contextmanager
    def _surviving_out_of_memory(self) -> Iterator[None]:
        try:
            yield
        except (MemoryError, RuntimeError) as error:
            if not isinstance(error, MemoryError) and not OUT_OF_MEMORY.search(str(error)):
                raise
            self.step -= self.stepper.steps_lost
            self.stepper.abandon()
            raise OutOfMemory(
                f"memory ran out at step {self.step:,}, with {self.model.parameters.count:,} splats"
            ) from error
