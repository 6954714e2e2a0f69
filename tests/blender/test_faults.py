"""Blenders that are killed or share a capture, workers that die or freeze, and files that are up to no good."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import bpy
import pytest

import splatsmith
from splatsmith.addon.blender import preferences
from splatsmith.addon.blender.background import runner, state, trainer
from splatsmith.addon.blender.captures import tree
from splatsmith.addon.blender.train import runs
from splatsmith.addon.jobs import runtime, watchdog
from splatsmith.addon.jobs.jobs import DrawJob, TrainJob
from splatsmith.addon.settings import TrainSettings
from splatsmith.tests import solvable, synthetic
from splatsmith.tests.blender.clicking import click, run_timer
from splatsmith.tests.blender.marks import needs_runtime
from splatsmith.tests.waiting import children, has_ended, wait_for

pytestmark = [
    needs_runtime,
    pytest.mark.skipif(sys.platform != "linux", reason="sends signals, and finds processes in /proc"),
]

ENDLESS = {"preset": "paper", "steps": 1_000_000, "max_splats": 500}
# It has one worker that trains and one that solves poses. Both are paused, to be there when it is killed.
OTHER_BLENDER = f"""
import bpy, splatsmith, sys
from splatsmith.addon.blender.background import state
from splatsmith.addon.jobs import client, jobs
from splatsmith.tests.blender.clicking import click, run_timer
from splatsmith.tests.waiting import children, wait_for
blend, photos = sys.argv[1:]
splatsmith.register()
bpy.ops.wm.open_mainfile(filepath=blend)
click(bpy.ops.splatsmith.train, seed=7, **{ENDLESS})
run_timer(until=lambda: state.running.figures)
bpy.ops.splatsmith.pause()
print("training", flush=True)
input()
solving = client.Worker()
solving.submit(jobs.SurveyJob(photos, photos + ".npz"))
wait_for(lambda: children(solving._process.pid))
solving.pause()
print("solving", flush=True)
input()
"""


@pytest.fixture(scope="module")
def addon():
    """Registered once, so that the tests share a warm worker."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    splatsmith.register()
    yield
    splatsmith.unregister()


@pytest.fixture
def key(addon, tmp_path):
    """Of an imported capture."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.splatsmith.import_capture(filepath=str(synthetic.write_capture(tmp_path / "garden", "transforms")))
    return runs.key(bpy.context.scene, bpy.context.object)


def start(**properties):
    click(bpy.ops.splatsmith.train, **properties)
    run_timer(until=lambda: state.running.figures)
    return state.running


def stop():
    bpy.ops.splatsmith.stop()
    run_timer()


def test_a_second_blender_keeps_its_run_even_when_it_is_killed(key, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=(blend := str(tmp_path / "scene.blend")))
    command = [sys.executable, "-c", OTHER_BLENDER, blend, solvable.write_photos(tmp_path / "photos", 4)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as other:
        try:
            assert "training\n" in other.stdout
            assert runs.resumable(key) is None
            start(**ENDLESS)
            stop()
            assert runs.resumable(key).settings.seed == 0
            bpy.ops.splatsmith.train(preset="paper", steps=2)
            other.stdin.write("\n")
            assert "solving\n" in other.stdout
            workers = children(other.pid)
            solvers = wait_for(lambda: [pid for worker in workers for pid in children(worker)])
        finally:
            other.kill()
    assert len(workers) == 4  # each with its guard
    wait_for(lambda: all(map(has_ended, workers + solvers)))

    bpy.ops.wm.open_mainfile(filepath=blend)
    job = runs.resumable(key)
    assert (job.settings.seed, job.checkpoint.exists()) == (7, True)
    assert start(resume=True).figures[0].step > 1
    stop()
    assert Path(bpy.context.object[tree.RESULT]["output"]).parent == job.checkpoint.parent


def test_a_blend_file_chooses_no_program_and_no_place_to_write(key, tmp_path):
    parent, victim = bpy.context.object, tmp_path / "victim.ply"
    victim.write_text("untouched")
    parent.name = "../../" + "é" * 120
    parent[tree.RUN_KEY] = str(victim)
    for owner in parent, bpy.context.scene, bpy.context.scene.splatsmith_train:
        for name in "python", "results", "output":
            owner[name] = str(victim)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    assert state.running is None

    bpy.ops.splatsmith.train(preset="paper", steps=1)
    assert Path(bpy.context.object[tree.RESULT]["output"]).resolve().parents[1] == preferences.results_folder()
    assert victim.read_text() == "untouched"

    # What the add-on itself saves works with Auto Run Python Scripts off.
    bpy.ops.splatsmith.crop(type="BOX")
    drivers = [
        curve.driver for each in bpy.data.objects if each.animation_data for curve in each.animation_data.drivers
    ]
    assert drivers
    assert all(driver.is_simple_expression for driver in drivers)
    assert not bpy.data.texts


def test_a_worker_that_is_killed_or_freezes_can_be_resumed(key, monkeypatch):
    os.kill(start(**ENDLESS).task._process.pid, signal.SIGKILL)  # before its first checkpoint
    run_timer()
    assert "was killed" in state.messages[0].text

    start(resume=True)
    stop()
    checkpoint = runs.resumable(key).checkpoint.read_bytes()
    worker = start(resume=True).task
    os.kill(worker._process.pid, signal.SIGSTOP)
    try:
        monkeypatch.setattr(watchdog, "TICK_SECONDS", 0.005)
        run_timer(until=lambda: state.messages and state.messages[-1].text == watchdog.SEEMS_STUCK)
        assert worker.alive
    finally:
        stop()
    assert state.messages[0].text.startswith(watchdog.WAS_STUCK)
    assert has_ended(worker._process.pid)
    assert runs.resumable(key).checkpoint.read_bytes() == checkpoint


@pytest.mark.parametrize("content", ["", "[]", "{}", '{"version": 1, "output": 3}', '{"version": 2}'])
def test_a_damaged_run_record_is_passed_over(content):
    runs._records("damaged").mkdir(parents=True, exist_ok=True)
    (runs._records("damaged") / "1.json").write_text(content)
    assert runs.resumable("damaged") is None


@pytest.mark.parametrize("is_unforeseen", [False, True])
def test_only_an_unforeseen_failure_costs_the_warm_worker(addon, tmp_path, is_unforeseen):
    worker = trainer.get(python := runtime.find_python())
    runner.begin(state.Activity("train", worker))
    no_camera, no_capture = (
        DrawJob([], {}, 1, "", "", "cpu"),
        TrainJob(str(tmp_path), f"{tmp_path}/a.ply", TrainSettings()),
    )
    worker.submit(no_camera if is_unforeseen else no_capture)
    runner.wait()
    assert state.messages[0].is_error
    assert (trainer.get(python) is not worker) == is_unforeseen
