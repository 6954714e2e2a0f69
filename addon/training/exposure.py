"""Each photo's exposure and white balance, and the lens's vignette, fitted alongside the splats.

The loss takes them out of the photos, so they do not become floaters. A step reports what is still left over; each
photo comes up too seldom for gradient descent, so that is solved for directly.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from ..raster.loss import Errors
from ..raster.source import struct
from ..splats import Camera

# Shares of the run. Earlier, the splats say too little about how bright things are.
FITTED_FROM, JUDGED_AT, FITTED_UNTIL = 0.04, 0.2, 0.45
GAIN_RATE = 0.7
MOST_LOG_GAIN = 1.5
VIGNETTE_RANGE = (-0.8, 0.3)
LEAST_BRIGHTNESS = 1e-3  # steadies the estimates of photos that are nearly black or burnt out

# A mild vignette, and mild changes that go with the viewpoint, are part of how a capture looks, and the harmonics hold
# them well. A capture with no more than these is left as it is. Gains are logarithms of 8-bit values.
MILD_VIGNETTE = 0.35
MILD_GAIN_SPREAD = 0.09
MILD_GAIN_JITTER = 0.04  # the spread of what the neighbouring photos do not foretell
KEPT_VIGNETTE = 0.1  # of one that is absorbed, since lenses always have some
NEIGHBOURS = 4


class Exposures:
    def __init__(self, cameras: Sequence[Camera], extent: float) -> None:
        self.fitted = np.zeros((len(cameras), 4))  # each photo's three log gains, and the vignette of its lens
        sizes = [(camera.width, camera.height) for camera in cameras]
        self._lenses = np.unique(sizes, axis=0, return_inverse=True)[1]
        viewpoints = np.array([(*camera.position / extent, *camera.camera_from_world[2, :3]) for camera in cameras])
        distances, self._neighbours = scipy.spatial.KDTree(viewpoints).query(viewpoints, range(2, NEIGHBOURS + 2))
        self._neighbours %= len(cameras)  # one that does not exist is infinitely far away
        weights = 1 / (distances + 1e-3)
        self._weights = weights / weights.sum(1, keepdims=True).clip(min=1e-9)

    def structs(self, photos: list[int], progress: float) -> np.ndarray:
        log_gains, vignettes = self.fitted[:, :3], self.fitted[:, 3]
        if self._is_left_alone(progress):
            log_gains, vignettes = np.zeros_like(log_gains), np.zeros_like(vignettes)
        elif progress >= FITTED_UNTIL:
            log_gains = log_gains - self._foretold_gains()
            vignettes = (1 + vignettes) / (1 + vignettes.clip(-KEPT_VIGNETTE, KEPT_VIGNETTE)) - 1
        exposures = np.zeros(len(photos), struct("Exposure").dtype)
        exposures["gain"], exposures["vignette"] = np.exp(log_gains[photos]), vignettes[photos]
        return exposures

    def _is_left_alone(self, progress: float) -> bool:
        log_gains, vignettes = self.fitted[:, :3], self.fitted[:, 3]
        return bool(
            progress >= JUDGED_AT
            and np.abs(vignettes).max() < MILD_VIGNETTE
            and log_gains.std() < MILD_GAIN_SPREAD
            and (log_gains - self._foretold_gains()).std() < MILD_GAIN_JITTER
        )

    def _foretold_gains(self) -> np.ndarray:
        """The part of each photo's log gains that its neighbours foretell, as long as that is mild."""
        log_gains = self.fitted[:, :3]
        foretold = np.einsum("pn,pnc->pc", self._weights, log_gains[self._neighbours])
        power = np.mean(foretold**2) + 1e-12
        trust = np.clip(np.mean(foretold * log_gains) / power, 0, min(1, MILD_GAIN_SPREAD**2 / power))
        return np.asarray(trust * foretold)

    def learn(self, photos: list[int], errors: Errors, progress: float) -> None:
        """From steps that showed these photos."""
        if not FITTED_FROM < progress < FITTED_UNTIL or self._is_left_alone(progress):
            return
        log_gains, vignettes, lenses = self.fitted[:, :3], self.fitted[:, 3], self._lenses
        weight, first, second = np.moveaxis(errors.brightness, -1, 0)
        excess, excess_outwards = np.moveaxis(errors.excess, -1, 0)
        weight = weight + LEAST_BRIGHTNESS
        # Least squares of excess / brightness against rho, with an intercept for each step and channel.
        mean_rho = first / weight
        covariance, variance = (
            np.bincount(lenses[photos], values.sum(1), lenses.max() + 1)
            for values in (excess_outwards - mean_rho * excess, second - mean_rho * first)
        )
        slopes = (covariance / (variance + LEAST_BRIGHTNESS))[lenses]
        vignettes[:] = (vignettes + slopes * (1 + vignettes)).clip(*VIGNETTE_RANGE)

        log_ratios, visits = np.zeros_like(log_gains), np.bincount(photos, minlength=len(lenses))[:, None]
        np.add.at(log_ratios, photos, np.log1p(((excess - slopes[photos, None] * first) / weight).clip(-0.5, 1)))
        log_gains += GAIN_RATE * log_ratios / visits.clip(min=1)
        # The splats are to have the typical exposure.
        log_gains[:] = (log_gains - np.median(log_gains, axis=0)).clip(-MOST_LOG_GAIN, MOST_LOG_GAIN)
