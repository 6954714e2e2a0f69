"""Disks that are full or read-only, and outputs that must not be replaced."""

import json
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from splatsmith.addon.formats.ply import read_ply
from splatsmith.addon.jobs.events import Failure, Figures, Note, Stage
from splatsmith.addon.worker.rescue import WAITING_STAGE
from splatsmith.addon.worker.run import run
from splatsmith.tests.faults.forked import Forked, needs_fork
from splatsmith.tests.step_clock import Client


def short(job, steps=40, **changes):
    return replace(job, settings=replace(job.settings, steps=steps, holdout=False), **changes)


@pytest.fixture
def public(capture):
    """A folder with the capture, which another user can reach too."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(capture, folder / "capture")
        (folder / "out").mkdir()
        folder.chmod(0o777)
        yield folder


@needs_fork
def test_a_disk_that_fills_late_leaves_the_last_checkpoint(job, tmp_path):
    *events, failure = Forked("on_a_full_disk", job := short(job, steps=120), 60)
    assert Stage(WAITING_STAGE) not in events
    assert sum(isinstance(event, Note) and "cannot be written" in event.message for event in events) == 1
    assert (failure.bad_input, job.output in failure.message, "resume" in failure.message) == (True, True, True)
    assert list(tmp_path.iterdir()) == [job.checkpoint]
    assert not run(replace(job, resume=True), client := Client()).result["stopped"]
    assert client.of(Figures)[0].step > 30


@needs_fork
@pytest.mark.parametrize("room_returns", [True, False])
def test_much_unsaved_training_waits_for_room_or_for_stop(job, room_returns):
    *events, last = Forked("on_a_full_disk", short(job, steps=100), 1, room_returns)
    assert Stage(WAITING_STAGE) in events
    if room_returns:
        assert len(read_ply(Path(job.output))) == last.result["splats"]
    else:
        assert job.output in last.message


@needs_fork
def test_a_read_only_folder_is_refused_before_training(job, public):
    job = replace(job, capture=str(public / "capture"), output=str(public / "out" / "scene.ply"))
    assert list(Forked("as_a_user", job, str(public / "home"))) == [
        Failure(f"{job.output}: cannot be written: Permission denied", bad_input=True)
    ]


@needs_fork
def test_a_result_goes_elsewhere_if_its_folder_is_lost(job, public):
    job = short(job, capture=str(public / "capture"), output=str(public / "out" / "scene.ply"))
    *_, failure = Forked("as_a_user", job, str(public / "home"), 39)
    rescued = public / "home" / "rescued" / "scene.ply"
    assert str(rescued) in failure.message
    assert len(read_ply(rescued))


def test_an_output_that_is_lost_alone_needs_no_step_again(job):
    class Obstructed(Client):
        def stage(self, name):
            if name == "Saving":
                Path(job.output).mkdir()
            super().stage(name)

    assert "kept in its checkpoint" in run(short(job), Obstructed()).message
    Path(job.output).rmdir()
    assert not run(short(job, resume=True), client := Client()).result["stopped"]
    assert client.step == 0


def test_a_checkpoint_that_cannot_be_removed_fails_nothing(job, monkeypatch):
    def refuse(path, missing_ok=False, unlink=Path.unlink):
        if path == job.checkpoint:
            raise PermissionError("in use, as Windows would say")
        unlink(path, missing_ok)

    monkeypatch.setattr(Path, "unlink", refuse)
    result = run(short(job), Client()).result
    assert (result["stopped"], result["checkpoint"], job.checkpoint.exists()) == (False, None, True)


@pytest.mark.parametrize("kind", ["points", "splats as points", "roundabout path", "text", "read-only"])
def test_what_is_no_earlier_result_is_never_replaced(job, tmp_path, kind):
    capture = Path(shutil.copytree(job.capture, tmp_path / "capture"))
    job, output = short(job, steps=1, capture=str(capture)), Path(job.output)
    run(job, Client())
    if kind == "points":
        output, cause = capture / "points.ply", "not a splat file"
    elif kind == "text":
        output.write_text("my notes")
        cause = "not a splat file"
    elif kind == "read-only":
        output.chmod(0o444)
        cause = "read-only"
    else:
        output, cause = output.rename(capture / "seeds.ply"), "seed points"
        model = capture / "transforms.json"
        model.write_text(json.dumps(json.loads(model.read_text()) | {"ply_file_path": "seeds.ply"}))
        if kind == "roundabout path":
            output = tmp_path / "capture" / "images" / ".." / "seeds.ply"
    before = output.read_bytes()
    failure = run(replace(job, output=str(output)), Client())
    assert (failure.bad_input, cause in failure.message) == (True, True)
    assert output.read_bytes() == before


def test_refining_in_place_keeps_the_edits_until_it_has_finished(job):
    run(short(job, steps=100), Client())
    edited, job = Path(job.output).read_bytes(), short(job, refine=job.output)
    assert run(job, Client(stop_at=5)).result["output"] != job.output
    assert Path(job.output).read_bytes() == edited
    assert not run(replace(job, resume=True), Client()).result["stopped"]
    assert Path(job.output).read_bytes() != edited
