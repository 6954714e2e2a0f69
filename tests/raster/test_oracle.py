"""The oracle is checked before anything is checked against it."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import special
from scipy.spatial.transform import Rotation

from splatsmith.addon.raster import Parameters
from splatsmith.tests import oracle
from splatsmith.tests.raster.scenes import PLAIN


@pytest.mark.parametrize("changes", [{}, {"antialiased": True}, {"orthographic": True}])
def test_gradients_match_finite_differences(changes):
    scene = replace(PLAIN, count=5, size=(9, 7), logits=(-1, 2), spread=0.8, log_scales=(-3, -1.5), **changes)

    def picture(*tensors):
        return oracle.render(Parameters(*tensors), scene.camera, antialiased=scene.antialiased)[:3]

    assert picture(*scene.splats())[1].max() > 0.3
    assert torch.autograd.gradcheck(picture, tuple(scene.splats()), fast_mode=True)


def test_harmonics_are_scipys():
    directions = Rotation.random(20, rng=0).apply([0, 0, 1])
    polar, azimuth = np.arccos(directions[:, 2]), np.arctan2(directions[:, 1], directions[:, 0])
    basis = iter(oracle.harmonics_basis(torch.tensor(directions), 3).T.numpy())
    for band in range(4):
        for m in range(-band, band + 1):
            harmonic = special.sph_harm_y(band, abs(m), polar, azimuth) * (np.sqrt(2) if m else 1)
            np.testing.assert_allclose(next(basis), harmonic.imag if m < 0 else harmonic.real, atol=1e-12)


def test_rotations_are_scipys():
    rotations = Rotation.random(20, rng=0)
    matrices = oracle.rotation_matrices(3 * torch.tensor(rotations.as_quat(scalar_first=True)))
    np.testing.assert_allclose(matrices, rotations.as_matrix(), atol=1e-12)
