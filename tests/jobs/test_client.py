"""The client with a real worker process."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from splatsmith.addon.errors import InputError
from splatsmith.addon.formats.ply import read_ply
from splatsmith.addon.formats.snapshot import read_snapshot
from splatsmith.addon.jobs.client import Worker
from splatsmith.addon.jobs.events import Done, Failure, Figures, Paused, Progress, Snapshot, Stage
from splatsmith.addon.jobs.jobs import TrainJob
from splatsmith.addon.jobs.wire import encode
from splatsmith.addon.settings import TrainSettings
from splatsmith.tests.waiting import has_ended, wait_for

ENDLESS = 1_000_000


@pytest.fixture(scope="module")
def worker():
    with Worker(warm=True) as worker:
        yield worker


def job(capture, folder, steps, **options):
    return TrainJob(str(capture), str(folder / "scene.ply"), TrainSettings("paper", steps, device="cpu"), **options)


def until(worker, kind):
    for event in worker.events():
        if isinstance(event, kind):
            return event
    pytest.fail(f"the job ended with {event}")


def test_a_job_reports_its_course(worker, capture, tmp_path):
    worker.submit(job(capture, tmp_path, 20, snapshots=str(tmp_path / "previews")))
    events = list(worker.events())
    assert {type(event) for event in events} >= {Stage, Progress, Figures, Snapshot, Done}
    assert Progress(20, 20, 0) in events
    assert len(read_ply(tmp_path / "scene.ply")) == events[-1].result["splats"]
    snapshot = [event for event in events if isinstance(event, Snapshot)][-1]
    assert len(read_snapshot(Path(snapshot.path))) == events[-1].result["splats"]
    assert not worker.busy
    assert worker.poll() == []


def test_the_worker_outlives_bad_input(worker, tmp_path):
    worker.submit(job(tmp_path / "nowhere", tmp_path, 1))
    failure = until(worker, Failure)
    assert failure.bad_input
    assert "nowhere" in failure.message
    assert worker.alive


def test_pause_resume_stop(worker, capture, tmp_path):
    worker.submit(job(capture, tmp_path, ENDLESS))
    until(worker, Figures)
    worker.pause()
    assert until(worker, Paused) == Paused(True)
    worker.resume()
    assert next(worker.events()) == Paused(False)
    worker.stop()
    result = until(worker, Done).result
    assert result["stopped"]
    assert len(read_ply(Path(result["output"]))) == result["splats"]
    assert Path(result["checkpoint"]).exists()


def test_a_stop_is_for_one_job_only(worker, capture, tmp_path):
    worker.submit(job(capture, tmp_path, ENDLESS))
    worker.stop()
    assert until(worker, Done).result["stopped"]
    worker.stop()
    worker.submit(job(capture, tmp_path, 2))
    assert not until(worker, Done).result["stopped"]


def test_a_dead_worker_is_one_failure(capture, tmp_path):
    with Worker() as worker:
        os.kill(worker._process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        for _ in range(2):
            worker.submit(job(capture, tmp_path, 1))
            [failure] = worker.events()
            assert str(worker.log) in failure.message
        assert not worker.alive
    assert worker.poll() == []


def test_prints_go_to_the_log(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import atexit, os\nos.write(1, b'at start\\nwith no end')\natexit.register(os.write, 1, b'native noise')"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Worker() as worker:
        worker.submit(job(tmp_path / "nowhere", tmp_path, 1))
        assert until(worker, Failure).bad_input
    assert "native noise" in worker.log.read_text()


def test_an_interpreter_that_cannot_start(tmp_path):
    with pytest.raises(InputError, match="no-python"):
        Worker(tmp_path / "no-python")


PARENT = """
import os, signal, sys
from splatsmith.addon.jobs import client, events, wire
worker = client.Worker()
worker.submit(wire.decode(sys.argv[1]))
next(event for event in worker.events() if isinstance(event, events.Figures))
print(worker._process.pid, flush=True)
if sys.platform != "win32":
    os.kill(worker._process.pid, signal.SIGSTOP)
os._exit(0)
"""


def test_even_a_suspended_worker_saves_and_ends_when_its_parent_dies(capture, tmp_path):
    pid = int(subprocess.check_output([sys.executable, "-c", PARENT, encode(job(capture, tmp_path, ENDLESS))]))
    wait_for(lambda: has_ended(pid))
    assert (tmp_path / "scene.ply.checkpoint").exists()
    assert len(read_ply(tmp_path / "scene.ply"))
