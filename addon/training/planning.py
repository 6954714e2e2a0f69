"""Each step's photo, camera and rates. They follow from the seed and the step, so a run resumes where it was."""

from dataclasses import dataclass

import numpy as np

from ..raster.loss import step_structs
from ..raster.photo import DevicePhoto
from ..raster.view import view_struct
from ..settings import TrainSettings
from .exposure import Exposures
from .photos import Photos
from .recipe import NEAR_PER_EXTENT, Phase

LONGEST_PLAN = 100
BACKGROUND_STRIDES = np.sqrt([2, 3, 7])  # their multiples fill the cube of colours evenly
VOID_SHARE = 0.1  # a photo with more black may show a void, which is better left empty than filled with black splats


@dataclass(frozen=True, eq=False)
class Plan:
    steps: np.ndarray  # of `Step` structs
    photos: list[DevicePhoto]  # what those point to
    chosen: list[int]  # the photos' numbers
    progress: float = 0.0  # how many phases came before, with the share of this one


class Planner:
    """Plans one phase of a run. Steps count from its start."""

    def __init__(self, phase: Phase, settings: TrainSettings, photos: Photos, extent: float) -> None:
        self._recipe, self._phase_number, self._settings, self._photos = phase.recipe, phase.number, settings, photos
        self._cameras, self._extent = photos.cameras, extent
        self._views: dict[tuple[int, float], np.ndarray] = {}

    def request_first_photo(self, done: int) -> None:
        self._photos.request(self._choose_photos(np.array([done])))

    def _request_photos(self, done: int) -> list[int]:
        """The photos of the next steps. Those after them start loading.

        Plans start short, so that training need not wait for many photos. Their length must not depend on which photos
        happen to be ready: the exposures are fitted after each plan, so the result would.
        """
        photos = self._photos
        coming = self._choose_photos(np.arange(done, min(done + LONGEST_PLAN + photos.capacity, self._recipe.steps)))
        photos.request(coming)
        return coming[: min(done + 1, LONGEST_PLAN if photos.all_fit else photos.capacity // 2)]

    def plan(self, done: int, last: int, exposures: Exposures) -> Plan:
        """Some steps after `done`, and none after `last`."""
        recipe = self._recipe
        zoom, zoom_ends = recipe.zoom_after(done)
        chosen = self._request_photos(done)[: min(LONGEST_PLAN, last - done, zoom_ends - done)]
        numbers = done + 1 + np.arange(len(chosen))
        views = np.concatenate([self._view(index, zoom) for index in chosen])
        photos = list(map(self._photos.get, chosen, views["width"].tolist(), views["height"].tolist()))

        views["sh_degree"] = np.minimum(recipe.sh_degrees(numbers), self._settings.sh_degree)
        # A background that keeps changing can only be matched if what is opaque is solid, and what is not is empty.
        changing = np.array(
            [photo.has_alpha or (recipe.noisy_background and photo.black_share < VOID_SHARE) for photo in photos]
        )
        views["background"] = changing[:, None] * ((numbers[:, None] * BACKGROUND_STRIDES) % 1)
        steps, progress = step_structs(photos), self._phase_number + done / recipe.steps
        steps["view"], steps["exposure"] = views, exposures.structs(chosen, progress)
        steps["rates"] = recipe.optimiser.rates(numbers, recipe.schedule_steps, self._extent)
        return Plan(steps, photos, chosen, progress)

    def _view(self, index: int, zoom: float) -> np.ndarray:
        if (index, zoom) not in self._views:
            camera = self._cameras[index]
            camera = camera.resized(max(1, round(camera.width * zoom)), max(1, round(camera.height * zoom)))
            near, antialiased = NEAR_PER_EXTENT * self._extent, self._settings.antialiased
            self._views[index, zoom] = view_struct(camera, near=near, sh_degree=0, antialiased=antialiased)
        return self._views[index, zoom]

    def _choose_photos(self, steps_before: np.ndarray) -> list[int]:
        """Each photo once an epoch."""
        count, seed = len(self._cameras), self._settings.seed + self._phase_number
        epochs = range(steps_before[0] // count, steps_before[-1] // count + 1)
        order = np.concatenate([np.random.default_rng([seed, epoch]).permutation(count) for epoch in epochs])
        return [int(index) for index in order[steps_before - epochs[0] * count]]
