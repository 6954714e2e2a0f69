"""What a training job leaves on disk."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from splatsmith.addon.errors import InputError
from splatsmith.addon.formats.ply import read_ply
from splatsmith.addon.formats.snapshot import read_snapshot
from splatsmith.addon.jobs.events import Failure, Figures, Note, Snapshot
from splatsmith.addon.jobs.jobs import TrainJob
from splatsmith.addon.raster.canvas import Canvas
from splatsmith.addon.raster.table import HARMONICS
from splatsmith.addon.settings import TrainSettings
from splatsmith.addon.training import OutOfMemory, Trainer
from splatsmith.addon.training.stepper import Stepper
from splatsmith.addon.worker.run import run
from splatsmith.tests.step_clock import Client


@pytest.fixture
def job(capture, tmp_path):
    return TrainJob(str(capture), str(tmp_path / "scene.ply"), TrainSettings("paper", 12, device="cpu"))


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_resuming_gives_the_result_of_an_unbroken_run(job, tmp_path):
    whole = run(replace(job, output=str(tmp_path / "whole.ply")), Client()).result
    stopped = run(job, Client(stop_at=5)).result
    assert (stopped["stopped"], stopped["steps"], stopped["output"]) == (True, 5, job.output)
    resumed = run(replace(job, resume=True), Client(stop_at=1)).result  # a step that it must not take again
    assert (resumed["stopped"], resumed["steps"], resumed["checkpoint"]) == (False, 12, None)
    assert names(tmp_path) == ["scene.ply", "whole.ply"]
    np.testing.assert_allclose(
        read_ply(Path(job.output)).positions, read_ply(Path(whole["output"])).positions, atol=1e-4
    )


def test_only_a_finished_run_replaces_the_output(job, tmp_path):
    output = Path(job.output)
    run(replace(job, settings=replace(job.settings, steps=1)), Client())
    earlier = output.read_bytes()
    assert isinstance(run(replace(job, capture=str(tmp_path)), Client()), Failure)
    stopped = run(job, Client(stop_at=5)).result
    assert output.read_bytes() == earlier
    assert stopped["output"] == str(tmp_path / "scene.step5.ply")
    assert len(read_ply(tmp_path / "scene.step5.ply")) == stopped["splats"]
    assert run(job, Client(stop_at=5)).result["output"] == str(tmp_path / "scene.step5-2.ply")
    finished = run(replace(job, resume=True), Client()).result
    assert len(read_ply(output)) == finished["splats"]
    assert output.read_bytes() != earlier


def test_forgetting_to_resume_keeps_the_checkpoint(job, tmp_path):
    checkpoint = Path(run(job, Client(stop_at=5)).result["checkpoint"]).read_bytes()
    run(job, Client(stop_at=1))
    run(job, Client())
    assert (tmp_path / "scene.ply.checkpoint-2.earlier").exists()
    assert (tmp_path / "scene.ply.checkpoint.earlier").read_bytes() == checkpoint


def test_a_crashed_run_resumes_from_its_periodic_checkpoint(job, monkeypatch):
    job = replace(job, settings=replace(job.settings, checkpoint_seconds=4))
    with monkeypatch.context() as patch:
        fail_at(patch, 10, RuntimeError("the driver fell over"))
        assert run(job, Client()) == Failure("RuntimeError: the driver fell over", bad_input=False)
    client = Client()
    run(replace(job, resume=True), client)
    assert client.of(Figures)[0].step == 8  # plans end at steps 1, 3 and 7


def fail_at(monkeypatch, step, error):
    advance = Trainer.advance

    def advance_or_fail(trainer):
        if trainer.step == step:
            raise error
        advance(trainer)

    monkeypatch.setattr(Trainer, "advance", advance_or_fail)


def test_running_out_of_memory_keeps_the_result_so_far(job, monkeypatch):
    fail_at(monkeypatch, 3, OutOfMemory())
    client = Client()
    result = run(job, client).result
    assert (result["stopped"], result["out_of_memory"], result["steps"]) == (True, True, 3)
    assert len(read_ply(Path(result["output"])))
    assert Path(result["checkpoint"]).exists()
    assert "Memory ran out" in client.of(Note)[-1].message


@pytest.fixture(scope="module")
def edited(capture, tmp_path_factory):
    output = tmp_path_factory.mktemp("edited") / "edited.ply"
    return run(TrainJob(str(capture), str(output), TrainSettings(steps=60, device="cpu")), Client()).result["output"]


@pytest.mark.parametrize("error", [MemoryError(), torch.OutOfMemoryError("CUDA out of memory")], ids=["host", "card"])
@pytest.mark.parametrize("part", [(Canvas, "__init__"), (Stepper, "launches")], ids=["building", "the draft's steps"])
def test_running_out_of_memory_before_training_is_one_message(job, edited, part, error, monkeypatch, tmp_path, capsys):
    def run_out(*_):
        raise error

    job.checkpoint.write_bytes(b"earlier")
    monkeypatch.setattr(*part, run_out)
    failure = run(replace(job, refine=edited if Stepper in part else None), Client())
    assert failure.message.startswith("Memory ran out before training could begin. Lower")
    assert (failure.bad_input, capsys.readouterr().err, names(tmp_path)) == (False, "", [job.checkpoint.name])


@pytest.mark.parametrize("times", [1, 6])
def test_a_draft_that_turns_nan_is_started_again(job, edited, times, monkeypatch, capsys):
    advance, seeds = Trainer.advance, []

    def spoil_and_advance(trainer):
        if trainer.settings.preset == "draft" and trainer.step == 0 and len(seeds) < times:
            seeds.append(trainer.settings.seed)
            trainer.model.parameters.values[:, HARMONICS] = 1e38
        advance(trainer)

    monkeypatch.setattr(Trainer, "advance", spoil_and_advance)
    last = run(replace(job, refine=edited), client := Client())
    assert "Starting it again" in client.of(Note)[-1].message
    assert (len(set(seeds)), capsys.readouterr().err) == (times, "")
    if times == 1:
        assert last.result["steps"] == job.settings.steps
    else:
        assert last.message.endswith("the loss is not a number, 6 times. Try another device")


def test_a_damaged_checkpoint_is_bad_input_and_stays(job, tmp_path):
    (tmp_path / "scene.ply.checkpoint").write_bytes(b"cut short")
    failure = run(replace(job, resume=True), Client())
    assert failure.bad_input
    assert "scene.ply.checkpoint" in failure.message
    assert names(tmp_path) == ["scene.ply.checkpoint"]


def test_old_snapshots_are_removed(job, tmp_path):
    client = Client()
    run(replace(job, snapshots=str(tmp_path / "previews")), client)
    paths = [Path(snapshot.path) for snapshot in client.of(Snapshot)]
    assert len(paths) == 12
    assert sorted((tmp_path / "previews").iterdir()) == paths[-3:]
    np.testing.assert_array_equal(read_snapshot(paths[-1]).positions, read_ply(Path(job.output)).positions)
    with pytest.raises(InputError, match=paths[0].name):
        read_snapshot(paths[0])


def test_costly_snapshots_are_rare(job, tmp_path):
    class SlowDisk(Client):
        def clock(self):
            return self.step + 0.25 * len(self.of(Snapshot))

    client = SlowDisk()
    run(replace(job, snapshots=str(tmp_path / "previews")), client)
    assert [snapshot.step for snapshot in client.of(Snapshot)] == [1, 11]


def test_training_goes_on_where_snapshots_cannot_be_written(job, tmp_path):
    (tmp_path / "file").touch()
    client = Client()
    assert not run(replace(job, snapshots=str(tmp_path / "file")), client).result["stopped"]
    assert sum("cannot be written" in note.message for note in client.of(Note)) == 1
