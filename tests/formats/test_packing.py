import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from splatsmith.addon.formats.packing import from_smallest_three, packable, smallest_three
from splatsmith.tests.formats.reordered import spoiled

parts = st.sampled_from([0.0, 1.0, -1.0]) | st.floats(-1, 1)  # ties are the hard case


@given(st.tuples(parts, parts, parts, parts).filter(lambda parts: np.linalg.norm(parts) > 0.1))
def test_smallest_three_keeps_the_rotation(parts):
    quaternion = np.float32(np.divide(parts, np.linalg.norm(parts)))
    (largest,), (others,) = packed = smallest_three(quaternion[None])
    assert largest == np.abs(quaternion).argmax()
    positive = quaternion * np.sign(quaternion[largest])
    np.testing.assert_allclose(others, np.delete(positive, largest) * np.sqrt(2), atol=1e-6)
    np.testing.assert_allclose(from_smallest_three(*packed), [positive], atol=1e-6)


def test_any_three_give_a_unit_quaternion():
    others = np.float32(list(itertools.product([-1, 0, 1], repeat=3)))
    quaternions = from_smallest_three(np.arange(len(others)) % 4, others)
    np.testing.assert_allclose(np.linalg.norm(quaternions, axis=1), 1, rtol=1e-6)


def test_mending_leaves_the_original_alone():
    flawed, sound = spoiled()
    np.testing.assert_allclose(packable(flawed).rotations, sound.rotations, atol=1e-6)
    for name in "rotations", "opacities", "harmonics":
        np.testing.assert_array_equal(getattr(flawed, name), getattr(spoiled()[0], name))
