"""A step that never returns, and one that only takes long. tests/blender/test_faults.py has a worker that freezes."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from splatsmith.addon.jobs import watchdog
from splatsmith.addon.jobs.client import Worker
from splatsmith.addon.jobs.events import Figures
from splatsmith.addon.worker.run import run
from splatsmith.tests.faults.forked import Forked, needs_fork
from splatsmith.tests.solvable import write_photos
from splatsmith.tests.step_clock import Client
from splatsmith.tests.waiting import children, has_ended, wait_for

pytestmark = needs_fork


def events_in(log):
    return [json.loads(line) for line in log.read_text().splitlines() if line.startswith("{")]


def test_a_stuck_command_says_so_and_obeys_ctrl_c(job, tmp_path):
    with Forked("held_up_command", job, "hang", log := tmp_path / "log") as command:
        command.until(str)
        wait_for(lambda: watchdog.SEEMS_STUCK in log.read_text())
        assert command.process.is_alive()
        os.kill(command.process.pid, signal.SIGINT)
        list(command)
    assert command.process.exitcode == 130
    assert events_in(log)[-1] == {"kind": "failure", "message": watchdog.WAS_STUCK, "bad_input": False}
    run(replace(job, resume=True), client := Client(stop_at=9))
    assert client.of(Figures)[0].step == 8


def test_a_long_silent_step_is_left_to_finish(job, tmp_path):
    with Forked("held_up_command", job, "dawdle", log := tmp_path / "log") as command:
        command.until(str)
        os.kill(command.process.pid, signal.SIGINT)
        list(command)
    assert events_in(log)[-1]["result"]["steps"] == 8


@pytest.mark.parametrize(("manner", "status"), [("hang", 1), ("dawdle", 0)])
def test_a_worker_with_no_client_ends_even_if_stuck(job, manner, status):
    with Forked("held_up_worker", job, manner) as worker:
        list(worker)
    assert (worker.process.exitcode, Path(job.output).exists()) == (status, manner == "dawdle")


def test_the_client_hears_from_a_worker_that_has_nothing_to_say():
    with Worker() as worker:
        wait_for(lambda: worker._heard)
    assert worker.poll() == []


# As the module sitecustomize, it freezes the pose solver at once and the worker on a signal. Both hold Python's lock.
FREEZING = """
import ctypes, signal, sys
def freeze(*_):
    mutex = ctypes.create_string_buffer(64)
    for _ in range(2):
        ctypes.PyDLL(None).pthread_mutex_lock(mutex)
signal.signal(signal.SIGUSR1, freeze)
if "addon.capture.solving.process" in sys.orig_argv:
    freeze()
"""
IMPATIENT_CLIENT = """
import sys
from splatsmith.addon.jobs import client, jobs, watchdog
watchdog.TICK_SECONDS = 0.01
worker = client.Worker()
worker.submit(jobs.SurveyJob(sys.argv[1], sys.argv[1] + ".npz"))
print(worker._process.pid, flush=True)
input()
"""


@pytest.mark.parametrize("killed", ["client", "worker"])
def test_nothing_that_is_frozen_outlives_what_started_it(tmp_path, monkeypatch, killed):
    (tmp_path / "sitecustomize.py").write_text(FREEZING)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    command = [sys.executable, "-c", IMPATIENT_CLIENT, write_photos(tmp_path / "photos", 3, (8, 8))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
        worker = int(client.stdout.readline())
        started = [*wait_for(lambda: children(worker)), *children(client.pid)]
        os.kill(worker, signal.SIGUSR1)
        os.kill(client.pid if killed == "client" else worker, signal.SIGKILL)
        wait_for(lambda: all(map(has_ended, started)))
        client.kill()
    assert len(started) == 3  # the solver, the worker and its guard


# Stands in for `blender -c splatsmith`, whose command is here one that waits for a pipe that nobody writes to.
BLENDER = "import sys; from splatsmith.addon.jobs import runtime; runtime.run_command_line(sys.argv[1:])"


def test_a_command_ends_with_the_blender_that_started_it(tmp_path):
    os.mkfifo(pipe := tmp_path / "scene.ply")
    with subprocess.Popen([sys.executable, "-c", BLENDER, "info", pipe]) as blender, pipe.open("wb"):
        [command] = children(blender.pid)
        blender.kill()
        wait_for(lambda: has_ended(command))
