"""Numbers that go bad in the model, as a faulty card's memory would make them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from splatsmith.addon.formats.ply_tables import column_names, columns, read_tables
from splatsmith.addon.jobs.events import Failure, Figures, Note
from splatsmith.addon.jobs.jobs import TrainJob
from splatsmith.addon.raster.table import HARMONICS, LOG_SCALE, POSITION
from splatsmith.addon.settings import TrainSettings
from splatsmith.addon.training import Trainer
from splatsmith.addon.worker.run import run
from splatsmith.tests.step_clock import Client

SETTINGS = TrainSettings(steps=120, max_size=32, holdout=True, device="cpu", checkpoint_seconds=20)


@pytest.fixture
def job(job):
    return replace(job, settings=SETTINGS)


@pytest.fixture(scope="module")
def usual_psnr(capture, tmp_path_factory):
    output = tmp_path_factory.mktemp("usual") / "scene.ply"
    return run(TrainJob(str(capture), str(output), SETTINGS), Client()).result["psnr"]


@pytest.fixture
def spoil(monkeypatch):
    def arrange(step, fields, value, splats, times=1):
        advance, left = Trainer.advance, iter(range(times))

        def spoil_and_advance(trainer):
            if trainer.step == step and next(left, None) is not None:
                trainer.model.parameters.write(torch.arange(splats), fields, value)
            advance(trainer)

        monkeypatch.setattr(Trainer, "advance", spoil_and_advance)

    return arrange


def is_finite(result):
    rows = read_tables(Path(result["output"])).vertices  # as stored: reading splats would drop what is broken
    return np.isfinite(columns(rows, column_names(rows))).all()


def notes(client):
    return " ".join(note.message for note in client.of(Note))


@pytest.mark.parametrize(
    ("step", "fields", "value", "cause"),
    [
        (5, HARMONICS, 1e38, "loss"),  # before the first checkpoint
        (75, HARMONICS, 1e38, "loss"),
        (75, HARMONICS, torch.nan, "went wrong"),
        (119, POSITION, torch.nan, "not finite"),  # such splats are not drawn, so the loss stays a number
    ],
)
def test_training_goes_back_and_recovers(job, usual_psnr, spoil, step, fields, value, cause):
    spoil(step, fields, value, splats=100)
    result = run(job, client := Client()).result
    assert cause in notes(client)
    assert (result["stopped"], is_finite(result)) == (False, True)
    assert result["psnr"] > usual_psnr - 1
    assert np.isfinite([figures.loss for figures in client.of(Figures)]).all()


@pytest.mark.parametrize(("fields", "value"), [(POSITION, torch.nan), (LOG_SCALE, 100.0)])
def test_a_stray_broken_splat_is_left_out(job, spoil, fields, value):
    spoil(104, fields, value, splats=1)
    result = run(job, client := Client(stop_at=105)).result
    assert (notes(client), is_finite(result)) == ("", True)
    with np.load(job.checkpoint) as checkpoint:
        assert np.isfinite(checkpoint["parameters"]).all()
        assert len(checkpoint["moments"]) == result["splats"] == client.of(Figures)[-1].splats - 1


def test_a_fault_that_keeps_coming_back_leaves_the_last_good_state(job, spoil):
    run(job, Client(stop_at=70))
    with np.load(job.checkpoint) as checkpoint:
        good = checkpoint["parameters"]
    Path(job.output).unlink()
    spoil(70, HARMONICS, 1e38, splats=100, times=99)
    result = run(replace(job, resume=True), client := Client()).result
    assert (result["stopped"], result["steps"], is_finite(result)) == (True, 70, True)
    assert "6 times" in notes(client)
    with np.load(job.checkpoint) as checkpoint:
        np.testing.assert_array_equal(checkpoint["parameters"], good)


def test_with_no_good_state_nothing_is_written(job, spoil, tmp_path, capsys):
    spoil(0, HARMONICS, 1e38, splats=100, times=99)
    assert isinstance(run(job, Client()), Failure)
    assert not list(tmp_path.iterdir())
    assert "Traceback" not in capsys.readouterr().err
