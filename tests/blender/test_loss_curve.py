import numpy as np

from splatsmith.addon.blender import loss_curve
from splatsmith.addon.jobs.events import Figures


def test_the_loss_curve_falls_with_the_loss():
    figures = [Figures(step, 1, loss, 20) for step, loss in enumerate([1, np.nan, 0.1, 0, 0.01])]
    heights = loss_curve.coverage(figures).argmax(axis=0) / loss_curve.SIZE
    np.testing.assert_allclose(heights[[0, loss_curve.SIZE // 2, -1]], (0.95, 0.5, 0.05), atol=0.02)
    assert not loss_curve.coverage(figures[:2]).any()
