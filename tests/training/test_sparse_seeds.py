from dataclasses import replace

import numpy as np

from splatsmith.addon.capture import read_capture
from splatsmith.addon.training.sparse_seeds import with_enough_seeds
from splatsmith.tests import synthetic


def test_a_few_points_get_company_at_their_depth(tmp_path):
    capture = read_capture(synthetic.write_capture(tmp_path, "transforms", photos=3))
    assert with_enough_seeds(capture) is capture

    few = replace(capture, seed_positions=capture.seed_positions[:12], seed_colours=capture.seed_colours[:12])
    more = with_enough_seeds(few)
    assert len(more.seed_positions) == len(more.seed_colours) > 10_000
    np.testing.assert_array_equal(more.seed_positions[:12], few.seed_positions)
    gaps = np.linalg.norm(capture.seed_positions[:, None] - more.seed_positions[::5], axis=2).min(1)
    assert np.median(gaps) < 0.1
