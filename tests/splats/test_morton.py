import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from splatsmith.addon.splats.morton import morton_codes, morton_order


@given(st.tuples(*[st.integers(0, 2**21 - 1)] * 3))
def test_morton_codes_interleave_bits(cell):
    bits = "".join(map("".join, zip(*(f"{value:021b}" for value in reversed(cell)), strict=True)))
    assert morton_codes(np.uint32([cell])).tolist() == [int(bits, 2)]


def test_morton_order_finishes_each_octant_before_the_next():
    cells = np.random.default_rng(0).permutation(list(itertools.product(range(4), repeat=3)))
    octants = cells[morton_order(1e6 + cells / 1000)] // 2 @ (1, 2, 4)
    assert octants.tolist() == sorted(8 * list(range(8)))


def test_morton_order_of_nothing_and_of_one_place():
    assert morton_order(np.empty((0, 3))).tolist() == []
    assert sorted(morton_order(np.ones((3, 3)))) == [0, 1, 2]
