"""The exposure fit alone, with splats that stay perfect."""

import numpy as np
import pytest

from splatsmith.addon.raster.loss import Errors
from splatsmith.addon.training.exposure import Exposures
from splatsmith.tests.synthetic import orbit

PHOTOS = list(range(40))
RHO = np.linspace(0, 1, 50)
SCENE = np.random.default_rng(0).uniform(0.1, 0.6, (len(PHOTOS), 3, len(RHO)))
JITTER = np.random.default_rng(1).normal(0, 0.1, (len(PHOTOS), 3))
DRIFT = np.sin(np.linspace(0, 2 * np.pi, len(PHOTOS), endpoint=False))[:, None].repeat(3, 1)


def taken_out(log_gains, vignette):
    """By the end of a run."""
    exposures = Exposures(orbit(len(PHOTOS)), extent=3.5)
    photos = SCENE * np.exp(log_gains)[..., None] * (1 + vignette * RHO)
    for progress in np.linspace(0, 1, 30):
        known = exposures.structs(PHOTOS, progress)
        excess = photos / known["gain"][..., None] / (1 + known["vignette"][:, None, None] * RHO) - SCENE
        powers = RHO[:, None] ** np.arange(3) / (3 * len(RHO))
        exposures.learn(PHOTOS, Errors(None, None, None, SCENE @ powers, excess @ powers[:, :2]), progress)
    return np.log(known["gain"]), known["vignette"]


def test_jitter_and_a_strong_vignette_are_taken_out_around_the_typical_exposure():
    log_gains, vignettes = taken_out(JITTER + 0.2, -0.55)
    assert np.std(log_gains - JITTER) < 0.03
    assert np.median(log_gains) == pytest.approx(0, abs=0.02)
    assert vignettes == pytest.approx(-0.5, abs=0.02)


def test_a_strong_drift_is_mostly_taken_out():
    log_gains, _ = taken_out(0.4 * DRIFT, 0)
    assert np.std(log_gains - 0.4 * DRIFT) < 0.04


def test_a_capture_with_a_mild_drift_and_vignette_is_left_alone():
    log_gains, vignettes = taken_out(0.06 * DRIFT, -0.25)
    assert not log_gains.any()
    assert not vignettes.any()
