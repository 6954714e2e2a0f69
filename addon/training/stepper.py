"""A training step as one recorded program, replayed for each step of a plan."""

import numpy as np
import torch

from ..raster.canvas import Canvas
from ..raster.device import Program
from ..raster.launch import Launch, Structs
from ..raster.loss import Errors, Loss
from ..raster.rasterizer import Rasterizer
from ..raster.source import constant
from ..raster.table import Table
from .model import Model
from .planning import LONGEST_PLAN, Plan
from .recipe import Recipe
from .soundness import check_errors


class Stepper:
    def __init__(self, model: Model, recipe: Recipe, canvas: Canvas) -> None:
        self._model, self._recipe, self._canvas, self._device = model, recipe, canvas, model.device
        self._planned = Structs.zeros("Step", self._device.memory, LONGEST_PLAN)
        self._step = Structs.zeros("Step", self._device.memory)
        self._begun = self._device.zeros(1, dtype=torch.int32)
        self._loss = Loss(canvas, self._step, LONGEST_PLAN, recipe.ssim_weight)
        self._rasterizer: Rasterizer | None = None
        self._program: Program | None = None
        self.plan: Plan | None = None
        self._started = 0  # steps of the plan
        self.pair_capacity: int | None = None
        self.observing = True  # whether the next launches that are made keep statistics for density control

    @property
    def steps_left(self) -> int:
        return len(self.plan.steps) - self._started if self.plan else 0

    @property
    def steps_lost(self) -> int:
        """Waits for the device: how many started steps an overflow has made void."""
        overflowed = self._rasterizer and int(self._rasterizer.counts.number("overflow"))
        return self._started - int(self._begun) + bool(overflowed) if self.plan else 0

    def begin(self, plan: Plan) -> None:
        self.plan, self._started = plan, 0
        self._planned.write(plan.steps)
        self._begun.zero_()
        self._loss.clear()

    def step(self) -> None:
        """Starts the plan's next step, and does not wait for it."""
        self._replay()
        self._started += 1

    def _replay(self) -> None:
        self._program = self._program or self._device.record(self.launches())
        self._program()

    def settle(self) -> Errors:
        """Waits for the started steps, and repeats those that an overflow made void. Returns the errors of all."""
        assert self.plan
        while self._rasterizer and (lost := self.steps_lost):
            self._program = None
            self._rasterizer.recover()
            self._begun.fill_(self._started - lost)
            for _ in range(lost):
                self._replay()
        kept = np.array([photo.kept_share or 1.0 for photo in self.plan.photos[: self._started]])
        errors = self._loss.errors(self.plan.steps["view"][: self._started]).over_share(kept)
        check_errors(errors)
        return errors

    def release(self) -> None:
        """Lets go of all that depends on the model's tables, so that those can be replaced."""
        if self._rasterizer:
            self.pair_capacity = self._rasterizer.capacity_to_come()
        self._rasterizer = self._program = None

    def abandon(self) -> None:
        """Drops the rest of the plan."""
        self.plan = self._rasterizer = self._program = None
        self._started = 0

    def launches(self) -> list[Launch]:
        model, device, parameters = self._model, self._device, self._model.parameters
        model.moments = model.moments or Table.zeros(parameters.count, parameters.fields, device)
        model.statistics = model.statistics or Table.zeros(parameters.count, constant("STATISTICS"), device)
        rasterizer = self._rasterizer = self._rasterizer or Rasterizer(
            device, parameters, self._step.part("view"), self._canvas, pair_capacity=self.pair_capacity
        )
        counts, optimiser = rasterizer.counts, self._recipe.optimiser
        update = Launch(
            "update",
            device.groups(parameters.count),
            seen=rasterizer.seen_splats(),
            rates=self._step.part("rates"),
            counts=counts,
            first_decay=optimiser.first_decay,
            second_decay=optimiser.second_decay,
            sparse=int(optimiser.sparse),
            parameters=parameters.values,
            moments=model.moments.values.view(torch.int32),
            statistics=model.statistics.values if self.observing else None,
        )
        return [
            Launch("begin_step", 1, plan=self._planned, counts=counts, begun=self._begun, step=self._step),
            *rasterizer.forward,
            *self._loss.forward(counts),
            self._loss.backward(counts),
            rasterizer.blend_gradient(with_statistics=self.observing and self._recipe.density.needs_tug),
            update,
        ]
