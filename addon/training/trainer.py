"""The training loop."""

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
from ..raster.table import Table, field_count, parameter_table, splats_of
from ..settings import TrainSettings
from ..splats import Splats
from . import checkpoint
from .budget import OutOfMemory, is_out_of_memory, splat_budget
from .density import Moment
from .evaluation import Score, evaluate
from .exposure import Exposures
from .model import Model
from .photos import Photos, Retouch
from .planning import Planner
from .presets import recipe_for, refining_recipe_for
from .recipe import Phase, Recipe
from .seeding import seed_splats
from .soundness import sound_rows, without_broken
from .stepper import Stepper
from .takes import faded

FEWEST_SEEDS = 5000  # seeds are not thinned below this for the sake of speed
RECENT_STEPS = 50


@dataclass(frozen=True)
class Figures:
    splats: int  # with those of finished takes, which all end up in the result
    loss: float
    psnr: float


@dataclass(frozen=True)
class Start:
    """Splats to go on from, relative to the capture's origin, and what the photos need in order to match them."""

    splats: Splats
    retouch: Retouch


class Trainer:
    def __init__(
        self,
        capture: Capture,
        settings: TrainSettings,
        device: Device,
        recipe: Recipe | None = None,
        start: Start | None = None,
    ) -> None:
        """Follows the settings' preset, unless it is given a recipe."""
        self.capture, self.settings, self.device = capture, settings, device
        views, _ = capture.split(settings.holdout)
        if not views:
            raise InputError(f"{capture.source}: no photos are left to train on")
        self._run = checkpoint.describe_run(settings, views, start.splats if start else None)
        self._recent = np.zeros((0, 2))  # loss and PSNR of the steps before the current plan
        self._photos = Photos(views, settings.max_size, capture.origin, device, start.retouch if start else None)
        self._cameras = self._photos.cameras
        sizes = np.array([(camera.width, camera.height) for camera in self._cameras])
        self._canvas = Canvas(device, *sizes.max(0).tolist())
        self._pixels = float(sizes.prod(1).mean())
        self.exposures = Exposures(self._cameras, capture.extent)
        self.most_splats = splat_budget(settings, self._photos, self._canvas)
        choose = refining_recipe_for if start else recipe_for
        self.recipe = recipe or choose(settings, len(views), self._pixels, device.memory.type == "cuda")
        self.step = 0
        self._enter(self.recipe.phases()[0])
        self._finished_takes = torch.zeros(0, field_count(settings.sh_degree))
        self._adopt(Model.of(parameter_table(start.splats, device) if start else self._seeds(), device))

    @property
    def total_steps(self) -> int:
        return self.recipe.steps

    def advance(self) -> None:
        """Starts one step. Only the last of a plan waits for the device."""
        with self._surviving_out_of_memory():
            if self.step == self._phase.last and self.step < self.total_steps:
                self._begin_next_phase()
            stepper, phase = self.stepper, self._phase
            schedule, done = phase.recipe.density.schedule(phase.recipe.steps), self.step - phase.before
            if not stepper.steps_left:
                stop = next((step for step in schedule if step > done), phase.recipe.steps)
                stepper.observing = stop in schedule
                stepper.begin(self._planner.plan(done, stop, self.exposures))
            stepper.step()
            self.step += 1
            if not stepper.steps_left:
                self._learn_from(stepper.settle())
                if done + 1 in schedule:
                    self._control_density()

    def _learn_from(self, errors: Errors) -> None:
        self._recent = self._recent_with(errors)
        if self.recipe.absorbs_exposure:
            assert self.stepper.plan
            self.exposures.learn(self.stepper.plan.chosen, errors, self.stepper.plan.progress)

    def _control_density(self) -> None:
        self.stepper.release()
        phase = self._phase
        moment = Moment(
            step=self.step - phase.before,
            total_steps=phase.recipe.steps,
            extent=self.capture.extent,
            pixels=self._pixels,
            most_splats=self.most_splats // self.recipe.takes,
            seed=self.settings.seed,
        )
        phase.recipe.density.apply(self.model, moment)

    def _begin_next_phase(self) -> None:
        self.stepper.release()
        number = self._phase.number + 1
        rows = torch.cat([self._finished_takes, sound_rows(self.model.parameters)])
        if number < self.recipe.takes:
            model = Model.of(self._seeds(number), self.device)
        else:
            model = Model.of(Table.from_rows(faded(rows, number), self.device), self.device)
            rows = rows[:0].clone()  # a mere slice would keep their memory
        self._finished_takes = rows
        self._enter(self.recipe.phases()[number])
        self._adopt(model)

    def figures(self) -> Figures:
        """Waits for the device. The loss and the PSNR are means over recent steps."""
        recent = self._recent
        if self.stepper.steps_left:
            with self._surviving_out_of_memory():
                recent = self._recent_with(self.stepper.settle())
        loss, psnr = recent.mean(0) if len(recent) else (0.0, 0.0)
        return Figures(len(self._finished_takes) + self.model.parameters.count, float(loss), float(psnr))

    def splats(self) -> Splats:
        if self.step == self.total_steps:
            self.stepper.release()  # makes room for the copy
        parameters = self.model.parameters
        if count := len(self._finished_takes):  # they look better than the take that is under way
            parameters = Table(faded(self._finished_takes, self._phase.number)[..., None], count)
        splats = splats_of(without_broken(parameters))
        return replace(splats, origin=self.capture.origin, antialiased=self.settings.antialiased)

    def evaluate(self) -> Score | None:
        if not self.settings.holdout:
            return None
        return evaluate(self.splats(), self.capture, self.device, self.settings.max_size)

    def save_checkpoint(self, path: Path) -> None:
        self.figures()  # repeats any steps that an overflow made void
        state = checkpoint.State(
            self.step, self.total_steps, self._phase.number, self.model, self.exposures.fitted, self._finished_takes
        )
        checkpoint.save(path, self._run, state)

    def load_checkpoint(self, path: Path) -> None:
        state = checkpoint.load(path, self._run, self.device)
        if state.total_steps != self.total_steps:
            self.recipe = self.recipe.rescaled(state.total_steps)
        self.step = state.step
        self._enter(self.recipe.phases()[state.phase])
        self._adopt(state.model)
        self.exposures.fitted[:], self._finished_takes = state.exposures, state.finished_takes

    def reshuffle(self, number: int) -> None:
        """Takes the photos in another order from here on, so that what went wrong does not simply happen again."""
        self.settings = replace(self.settings, seed=self.settings.seed ^ number << 16)
        self._enter(self._phase)

    def _enter(self, phase: Phase) -> None:
        self._phase = phase
        self._planner = Planner(phase, self.settings, self._photos, self.capture.extent)
        self._planner.request_first_photo(self.step - phase.before)  # it is decoded while the splats are seeded

    def _adopt(self, model: Model) -> None:
        self.model = model
        self.stepper = Stepper(model, self._phase.recipe, self._canvas)

    def _seeds(self, take: int = 0) -> Table:
        wanted = max(FEWEST_SEEDS, self.recipe.seeds_per_pixel * self._pixels)
        most = int(min(self.most_splats // self.recipe.takes, wanted))
        random = np.random.default_rng(self.settings.seed + take)
        seeds = seed_splats(self.capture, self._cameras, self.settings.sh_degree, most, random)
        return parameter_table(seeds, self.device)

    def _recent_with(self, errors: Errors) -> np.ndarray:
        weight = self.recipe.ssim_weight
        losses = (1 - weight) * errors.absolute + weight * (1 - errors.similarity)
        return np.concatenate([self._recent, np.c_[losses, errors.psnr]])[-RECENT_STEPS:]

    @contextmanager
    def _surviving_out_of_memory(self) -> Iterator[None]:
        try:
            yield
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
            self.step -= self.stepper.steps_lost
            self.stepper.abandon()
            raise OutOfMemory(
                f"memory ran out at step {self.step:,}, with {self.model.parameters.count:,} splats"
            ) from error
