from dataclasses import replace

import numpy as np
import pytest
import torch

from splatsmith.addon.raster import Parameters
from splatsmith.addon.splats import rays
from splatsmith.tests import oracle
from splatsmith.tests.splats.rooms import looking, ring
from splatsmith.tests.splats.scenes import random_splats

SPLATS = random_splats(150, degree=0)
CAMERA = replace(looking((1.5, 1, 0.5)), width=48, height=36, focal=(50, 60), principal_point=(20, 21))


def contributions(camera, shift):
    sight = rays.sight_of(rays.Ellipsoids.of(SPLATS), camera, 0.2, np.array(shift))
    found = np.zeros(len(SPLATS))
    found[sight.rows] = sight.totals(sight.alphas * sight.transmittances) / sight.rays
    return found, sight


def exact_contributions(camera):
    logits = np.log(SPLATS.opacities / (1 - SPLATS.opacities))
    arrays = SPLATS.positions, np.log(SPLATS.scales), SPLATS.rotations, logits, SPLATS.harmonics
    parameters = Parameters(*(torch.tensor(array, dtype=torch.float64) for array in arrays))
    return oracle.render(parameters, camera).weights.mean((1, 2)).numpy()


@pytest.mark.parametrize("camera", [CAMERA, replace(CAMERA, focal=(20, 25), orthographic=True)])
def test_with_a_ray_a_pixel_the_weights_are_the_renderers(camera, monkeypatch):
    monkeypatch.setattr(rays, "MOST_RAYS", camera.width * camera.height)
    monkeypatch.setattr(rays, "LEAST_ALPHA", oracle.LEAST_ALPHA)
    assert contributions(camera, (0.5, 0.5))[0] == pytest.approx(exact_contributions(camera), abs=2e-5)


def test_few_rays_are_right_on_average_and_keep_to_their_budget(monkeypatch):
    monkeypatch.setattr(rays, "HITS", 3000)
    found, sights = zip(
        *(contributions(CAMERA, shift) for shift in np.random.default_rng(0).random((60, 2))), strict=True
    )
    assert max(len(sight.hits) for sight in sights) < 4000
    assert np.abs(np.mean(found, axis=0) - exact_contributions(CAMERA)).sum() < 0.05


def test_the_one_camera_that_looks_elsewhere_is_among_the_varied():
    cameras = [*ring(40), odd := looking((4, 0, 1.5), (4, 0.1, 9))]
    assert odd in rays.varied(cameras, 8)
    assert len(set(rays.varied(cameras, 8))) == 8
