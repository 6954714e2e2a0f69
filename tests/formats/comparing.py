"""Whether two sets of splats are the same."""

import numpy as np

from splatsmith.addon.splats.subsets import subset
from splatsmith.addon.splats.transform import rotation_matrices

FLOAT_ERRORS = {"positions": 1e-5, "log_scales": 1e-5, "rotations": 1e-5, "opacities": 1e-6, "harmonics": 1e-5}


def assert_alike(found, expected, **errors):
    signs = np.sign((found.rotations * expected.rotations).sum(1, keepdims=True))
    pairs = {
        "positions": (found.positions + found.origin, expected.positions + expected.origin),
        "log_scales": (np.log(found.scales), np.log(expected.scales)),
        "rotations": (found.rotations * signs, expected.rotations),
        "opacities": (found.opacities, expected.opacities),
        "harmonics": (found.harmonics, expected.harmonics),
    }
    for name, (ours, theirs) in pairs.items():
        allowed = errors.get(name, 0) + FLOAT_ERRORS[name]
        assert ours.shape == theirs.shape, name
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=allowed, err_msg=name)


def covariances(splats):
    axes = rotation_matrices(splats.rotations) * splats.scales[:, None, :]
    return axes @ axes.transpose(0, 2, 1)


def matched(found, expected):
    """In the other's order, going by position."""
    assert len(found) == len(expected)
    offsets = expected.positions[:, None] + (expected.origin - found.origin) - found.positions
    return subset(found, np.linalg.norm(offsets, axis=2).argmin(1))
