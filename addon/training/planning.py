"""Each step's photo, camera and rates. They depend on nothing but the seed and the step, so a run resumes exactly."""

from dataclasses import dataclass

import numpy as np

from ..raster.loss import DevicePhoto
from ..raster.source import struct
from ..raster.view import view_struct
from ..settings import TrainSettings
from ..splats import Camera
from .photos import Photos
from .recipe import NEAR_PER_EXTENT, Recipe

LONGEST_PLAN = 100
GOLDEN_STRIDE = 40503  # 2^16 divided by the golden ratio: its multiples fill the range evenly


@dataclass(frozen=True, eq=False)
class Plan:
    steps: np.ndarray  # of `Step` structs
    photos: list[DevicePhoto]  # what those point to


class Planner:
    def __init__(
        self, recipe: Recipe, settings: TrainSettings, photos: Photos, cameras: list[Camera], extent: float
    ) -> None:
        self._recipe, self._settings, self._photos, self._extent = recipe, settings, photos, extent
        near = NEAR_PER_EXTENT * extent
        self._views = np.concatenate([view_struct(camera, near=near, sh_degree=0) for camera in cameras])

    def plan(self, done: int) -> Plan:
        """The steps after `done`, up to the next one at which the host has something to do."""
        recipe = self._recipe
        length = min(LONGEST_PLAN, recipe.steps - done)
        if self._photos.capacity < len(self._views):
            length = min(length, self._photos.capacity // 2)
        for interval in (recipe.grow_interval, recipe.reset_interval):
            length = min(length, interval - done % interval)
        numbers = np.arange(done + 1, done + length + 1)
        chosen = self._choose_views(numbers)
        photos = self._photos.fetch(chosen)

        steps = np.zeros(length, struct("Step").dtype)
        steps["slot"] = range(length)
        steps["photo"] = [photo.struct for photo in photos]
        steps["view"] = self._views[chosen]
        steps["view"]["sh_degree"] = np.minimum(numbers // recipe.steps_per_sh_degree, self._settings.sh_degree)
        # A background that keeps changing can only be matched by leaving transparent pixels empty.
        for index in np.flatnonzero([photo.has_alpha for photo in photos]):
            steps["view"]["background"][index] = np.random.default_rng([self._settings.seed, 1, numbers[index]]).random(
                3
            )
        steps["rates"] = step_rates(recipe, numbers, self._extent)
        return Plan(steps, photos)

    def _choose_views(self, numbers: np.ndarray) -> list[int]:
        """Each view once an epoch."""
        epochs, places = np.divmod(numbers - 1, len(self._views))
        orders = {
            epoch: np.random.default_rng([self._settings.seed, 0, epoch]).permutation(len(self._views))
            for epoch in set(epochs)
        }
        return [int(orders[epoch][place]) for epoch, place in zip(epochs, places, strict=True)]


def step_rates(recipe: Recipe, numbers: np.ndarray, extent: float) -> np.ndarray:
    """The `Rates` of the steps with these numbers."""
    rates = np.zeros(len(numbers), struct("Rates").dtype)
    correction = np.sqrt(1 - recipe.second_decay**numbers) / (1 - recipe.first_decay**numbers)
    decay = (recipe.final_position_rate / recipe.position_rate) ** np.minimum(numbers / recipe.decay_steps, 1)
    rates["position"] = correction * recipe.position_rate * decay * extent
    rates["log_scale"] = correction * recipe.log_scale_rate
    rates["rotation"] = correction * recipe.rotation_rate
    rates["opacity_logit"] = correction * recipe.opacity_rate
    rates["colour"] = correction * recipe.colour_rate
    rates["harmonics"] = correction * recipe.harmonics_rate
    rates["dither"] = numbers * GOLDEN_STRIDE % 2**16
    return rates
