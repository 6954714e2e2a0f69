"""A disk that fills, or a folder that is read-only, while poses are solved or a video's frames are written."""

import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from splatsmith.addon.jobs.client import Worker
from splatsmith.addon.jobs.events import Failure, Stage
from splatsmith.addon.jobs.jobs import SurveyJob
from splatsmith.addon.jobs.reporter import Reporter
from splatsmith.addon.worker.run import run
from splatsmith.tests.faults.forked import Forked
from splatsmith.tests.solvable import write_photos, write_video
from splatsmith.tests.synthetic import write_capture

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="limits the files of other processes")


def leave_room(process, size):
    process.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))


def survey(pictures, folder):
    return SurveyJob(str(pictures), str(folder / "survey.npz"), str(folder / "solved"))


def says_unwritable(failure, folder):
    return failure.bad_input and failure.message.startswith(str(folder)) and ": cannot be written: " in failure.message


@pytest.fixture(autouse=True)
def no_bytecode(monkeypatch):
    """Python would keep what it could write of it."""
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return write_photos(tmp_path_factory.mktemp("photos"), 5)


def test_a_worker_on_a_full_disk_says_so_and_leaves_nothing(photos, tmp_path):
    video, copies = write_video(tmp_path / "walk.mp4", 4), write_photos(tmp_path / "copies", 3, name="{}.webp")
    with Worker() as worker:
        leave_room(psutil.Process(worker._process.pid), 100)
        for pictures in photos, copies, video:
            worker.submit(survey(pictures, tmp_path))
            *_, failure = worker.events()
            assert says_unwritable(failure, tmp_path / "solved")
            assert not list((tmp_path / "solved").iterdir())
        worker.submit(survey(write_capture(tmp_path / "posed", photos=3, size=(8, 8)), tmp_path))
        *_, failure = worker.events()
        assert says_unwritable(failure, tempfile.gettempdir())


@pytest.mark.parametrize(("stage", "room"), [("Finding features", 200), ("Refining the poses", 2000)])
def test_what_colmap_could_not_write_is_never_kept(photos, tmp_path, stage, room):
    def fill_the_disk(event):
        if event == Stage(stage):
            for child in psutil.Process().children():
                if "addon.capture.solving.process" in child.cmdline():
                    leave_room(child, room)

    assert says_unwritable(run(survey(photos, tmp_path), Reporter(fill_the_disk)), tmp_path / "solved")
    assert not list((tmp_path / "solved").iterdir())


def test_a_read_only_folder_is_refused_before_solving():
    with tempfile.TemporaryDirectory() as name:  # which another user can reach
        photos = write_photos((folder := Path(name)) / "photos", 3, (8, 8))
        [failure] = Forked("surveying_as_a_user", survey(photos, folder))
    assert isinstance(failure, Failure)
    assert says_unwritable(failure, folder / "solved")
