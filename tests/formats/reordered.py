"""Random splats, and comparing them after a format has put them in an order of its own."""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from splatsmith.addon.splats import Splats
from splatsmith.addon.splats.subsets import subset


def scattered(count, degree, seed=0, size=1.0):
    """Splats whose x rises in even steps, so that their order can be found again."""
    random = np.random.default_rng(seed)
    positions, rotations = random.uniform(-1, 1, (count, 3)), random.normal(size=(count, 4))
    positions[:, 0] = np.linspace(-1, 1, count)
    arrays = (
        size * positions,
        size * np.exp(random.uniform(-7, -1, (count, 3))),
        rotations / np.linalg.norm(rotations, axis=1, keepdims=True),
        random.random(count),
        random.uniform(-1, 1, (count, (degree + 1) ** 2, 3)),
    )
    return Splats(*(array.astype(np.float32) for array in arrays))


def scenes(counts):
    plain = st.builds(scattered, counts, st.integers(0, 4), st.integers(0, 999), st.sampled_from([1e-3, 1.0, 1e3]))
    origins = st.sampled_from([np.zeros(3), np.array([500_000.123456, -5.4e6, 1e-7])])
    ups = st.sampled_from([None, np.array([0.6, 0, -0.8])])
    return st.builds(replace, plain, origin=origins, antialiased=st.booleans(), up=ups)


def in_order(splats):
    return subset(splats, np.argsort(splats.positions[:, 0]))


def assert_close(read, written, position, log_scale, degrees, opacity, colour):
    """All but the higher SH bands. `position` is a share of the scene's size."""
    assert len(read) == len(written)
    assert (read.antialiased, read.origin.tolist()) == (written.antialiased, written.origin.tolist())
    assert read.up is None if written.up is None else np.allclose(read.up, written.up)
    size = np.abs(written.positions).max(initial=0)
    np.testing.assert_allclose(read.positions, written.positions, rtol=0, atol=position * size)
    np.testing.assert_allclose(np.log(read.scales), np.log(written.scales), rtol=0, atol=log_scale)
    cosines = np.abs((read.rotations * written.rotations).sum(1, dtype=float))
    assert (cosines >= np.cos(np.radians(degrees / 2))).all()
    np.testing.assert_allclose(read.opacities, written.opacities, rtol=0, atol=opacity)
    np.testing.assert_allclose(read.harmonics[:, 0], written.harmonics[:, 0], rtol=0, atol=colour)


def spoiled():
    """Flawed splats, and the sound ones that a writer should make of them."""
    flawed, sound = scattered(16, 1), scattered(16, 1)
    flawed.positions[0, 1] = flawed.opacities[1] = flawed.harmonics[2, 0, 0] = np.nan
    flawed.scales[3, 0], flawed.rotations[4] = np.inf, 0
    flawed.rotations[5] *= 3
    flawed.opacities[6], sound.opacities[6] = 1.5, 1
    flawed.scales[7, 2], sound.scales[7, 2] = 0, np.exp(-20)
    flawed.harmonics[8, 2, 1], sound.harmonics[8, 2, 1] = np.nan, 0
    return flawed, subset(sound, slice(5, None))
