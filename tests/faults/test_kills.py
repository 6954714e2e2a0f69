"""SIGKILL, and two runs at once."""

import random
import signal
from dataclasses import replace
from pathlib import Path

import pytest

from splatsmith.addon.formats.ply import read_ply
from splatsmith.addon.jobs.events import Done, Figures
from splatsmith.addon.worker.run import run
from splatsmith.tests.faults.forked import Forked, needs_fork
from splatsmith.tests.step_clock import Client

pytestmark = needs_fork


def moments(steps):
    """Twenty: a step, and how long after it."""
    dice = random.Random(0)
    yield 1, "die_after_calls", 0
    for number, step in enumerate(sorted(dice.sample(range(20, steps - 80), 16))):
        if number % 4 == 1:
            yield step, "die_after_bytes", dice.randrange(100_000)  # of the next checkpoint
        elif number % 8 == 3:
            yield step, "die_before", ("os.rename", ".checkpoint")
        else:
            yield step, "die_after_calls", dice.randrange(3000)
    yield steps, "die_after_bytes", dice.randrange(50_000)
    yield steps, "die_before", ("os.rename", ".ply")
    yield steps, "die_before", ("os.remove", ".checkpoint")


def test_twenty_kills_cost_no_quality_and_leave_no_litter(job, tmp_path):
    *_, whole = Forked("undisturbed", replace(job, output=str(tmp_path / "whole" / "scene.ply")))
    first_steps, partials = [], []
    for step, manner, detail in moments(job.settings.steps):
        victim = Forked("killed", replace(job, resume=bool(first_steps)), step, manner, detail)
        first_steps.append(next((event.step for event in list(victim) if isinstance(event, Figures)), 1))
        assert victim.process.exitcode == -signal.SIGKILL
        partials.append(len(list(tmp_path.glob(".*.partial"))))
    assert (len(first_steps), max(partials)) == (20, 1)
    assert sum(partials) >= 8
    assert first_steps == sorted(first_steps)
    assert first_steps[-1] > 300
    assert job.checkpoint.exists()
    assert len(read_ply(Path(job.output)))

    *_, last = Forked("undisturbed", replace(job, resume=True))
    assert last.result["psnr"] == pytest.approx(whole.result["psnr"], abs=0.2)
    assert Path(job.output).read_bytes() == Path(whole.result["output"]).read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["scene.ply", "whole"]


def test_resuming_tells_a_finished_run_from_one_killed_before_its_checkpoint(job):
    job = replace(job, settings=replace(job.settings, steps=10))
    run(job, Client())
    assert "seems to have finished" in run(replace(job, resume=True), Client()).message
    list(Forked("killed", job, 5, "die_after_calls", 0))
    assert run(replace(job, resume=True), Client()).result["steps"] == 10


def test_a_second_run_into_the_same_output_is_refused(job, tmp_path):
    with Forked("frozen", job, 100) as first:
        first.until(str)
        checkpoint = job.checkpoint.read_bytes()
        for resume in False, True:
            failure = run(replace(job, resume=resume), Client())
            assert (failure.bad_input, "another run" in failure.message) == (True, True)
        assert job.checkpoint.read_bytes() == checkpoint
        beside = replace(job, output=str(tmp_path / "other.ply"))
        assert isinstance(run(beside, Client(stop_at=2)), Done)
    assert run(replace(job, resume=True), Client(stop_at=110)).result["steps"] == 110
