"""Each way of controlling density, on splats whose statistics are set by hand."""

import math

import numpy as np
import pytest
import torch

from splatsmith.addon.raster.source import constant
from splatsmith.addon.raster.table import Table, parameter_table, splats_of
from splatsmith.addon.splats import Splats
from splatsmith.addon.training.density import CloneAndSplit, Moment, SplitByTug
from splatsmith.addon.training.model import Model
from splatsmith.addon.training.presets import PAPER

QUARTER_TURN_ABOUT_Z = (math.sqrt(0.5), 0, 0, math.sqrt(0.5))


def after(strategy, step, device, sizes, opacities, **statistics):
    """What became of each splat: its descendants' (position, scale, opacity, has moments). Colour tells them apart."""
    count = len(sizes)
    splats = Splats(
        positions=np.zeros((count, 3), np.float32),
        scales=np.float32(np.outer(sizes, (1, 0.5, 0.25))),
        rotations=np.tile(np.float32(QUARTER_TURN_ABOUT_Z), (count, 1)),
        opacities=np.float32(opacities),
        harmonics=np.arange(count, dtype=np.float32)[:, None, None].repeat(3, 2),
    )
    rows = torch.zeros(count, constant("STATISTICS"))
    for name, values in statistics.items():
        rows[:, constant(name)] = torch.tensor(values)
    parameters = parameter_table(splats, device)
    model = Model(device, parameters, Table(torch.ones_like(parameters.values), count), Table.from_rows(rows, device))
    strategy.apply(model, Moment(step, 30_000, extent=10, pixels=1e4, most_splats=100, seed=0))
    new, has_moments = splats_of(model.parameters), model.moments.rows()[:, 0] != 0
    families = [np.flatnonzero(new.harmonics[:, 0, 0] == old) for old in range(count)]
    return [[(new.positions[i], new.scales[i], new.opacities[i], bool(has_moments[i])) for i in f] for f in families]


def test_the_papers_schedule():
    schedule = PAPER.density.schedule(30_000)
    assert (schedule[0], schedule.step, schedule[-1]) == (600, 100, 14_900)
    assert PAPER.sh_degrees(np.array([1, 999, 1000, 3000])).tolist() == [0, 0, 1, 3]
    rates = PAPER.optimiser.rates(np.array([15_000, 30_000]), PAPER.schedule_steps, extent=2)
    assert rates["position"] == pytest.approx([2 * 1.6e-5, 2 * 1.6e-6], rel=1e-4)


def test_clone_split_and_prune(device):
    scene = {"sizes": [0.05, 0.05, 0.5, 0.05, 2], "opacities": [0.5, 0.5, 0.5, 0.004, 0.5]}
    statistics = {"VIEWS_SEEN": [10] * 5, "PULL": [1.9e-3, 2.1e-3, 2.1e-3, 1, 0]}
    calm, cloned, split, faint, huge = after(CloneAndSplit(), 1000, device, **scene, **statistics)
    assert (len(calm), len(faint), len(huge)) == (1, 0, 1)
    assert sorted(splat[3] for splat in cloned) == [False, True]
    assert not np.any([splat[0] for splat in cloned])
    assert [splat[1][0] for splat in split] == pytest.approx([0.5 / 1.6] * 2)
    assert not np.array_equal(split[0][0], split[1][0])
    assert not any(splat[3] for splat in split)

    calm, *_, huge = after(CloneAndSplit(), 6000, device, **scene, **statistics)
    assert not huge
    assert calm[0][2] == pytest.approx(0.01)


def test_a_tugged_splat_is_halved_along_its_length_and_the_least_shown_goes(device):
    statistics = {"VIEWS_SEEN": [5, 5, 5, 0], "TUG": [0.1, 50, 0.1, 0], "PEAK_WEIGHT": [3, 3, 0.01, 0]}
    calm, tugged, hidden, unseen = after(SplitByTug(churn=0.4), 5000, device, [1] * 4, [0.5] * 4, **statistics)
    assert (len(calm), len(hidden), len(unseen)) == (1, 0, 1)
    positions = sorted(splat[0].tolist()[1] for splat in tugged)
    assert positions == pytest.approx([-0.8, 0.8])
    assert tugged[0][1] == pytest.approx([0.6, 0.5 * 0.85, 0.25 * 0.85])
