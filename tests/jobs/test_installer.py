"""The installer, with the real uv and tiny wheels."""

import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial

import pytest

from splatsmith.addon.jobs import installer, plans, runtime
from splatsmith.addon.jobs.builds import Card
from splatsmith.addon.jobs.events import Done, Failure, Note, Progress, Stage
from splatsmith.addon.jobs.plans import Request
from splatsmith.addon.jobs.reporter import Reporter
from splatsmith.addon.worker.cli import main
from splatsmith.tests.tiny_index import tiny_runtime, wheel

FINISHED = Done({"stopped": False})


@pytest.fixture(autouse=True)
def index(tmp_path, monkeypatch):
    with tiny_runtime(monkeypatch, tmp_path / "hôme, #1") as index:
        yield index


def events_of(work, *arguments):
    return list(installer.Installation(partial(work, *arguments)).events())


def install(**request):
    return events_of(installer.plan_and_install, Request(**request))


def plan(**request):
    return plans.make_plan(Request(**request), Reporter(lambda event: None))


def folder_of(tmp_path, wheels):
    (folder := tmp_path / "wheels, [für] #2").mkdir()
    for name, content in wheels.items():
        (folder / name).write_bytes(content)
    return folder


def test_install_use_outgrow_and_remove(monkeypatch):
    assert runtime.find_python() is None
    events = install()
    assert events[-1] == FINISHED
    assert {Stage("Downloading (3 MB)"), Progress(3, 3, 0)} <= set(events[:-1])
    subprocess.run([runtime.find_python(), "-c", "import tiny, tinier"], check=True)
    assert not list(runtime.folder().rglob("*.whl"))
    with monkeypatch.context() as later_version:
        later_version.setattr(runtime, "requirements", lambda: ["tiny", "another"])
        assert runtime.find_python() is None
    assert events_of(installer.remove)[-1] == FINISHED
    assert runtime.find_python() is None
    assert not runtime.folder().exists()


def test_the_size_is_known_before_anything_is_kept(index):
    assert plan().size == sum(map(len, index.wheels.values()))
    assert not runtime.folder().exists()


@pytest.mark.parametrize("resumes", [True, False])
def test_a_cancelled_download_goes_on(index, resumes):
    ready, cancelled, send = plan(), threading.Event(), index.send

    def stall(stream, content):
        stream.write(content[:2_000_000])
        if content[2_000_000:]:
            cancelled.wait(60)
            stream.write(content[2_000_000:2_000_001])

    index.send, index.resumes = stall, resumes
    installation = installer.Installation(partial(installer.install, ready))
    while ready.missing_from(runtime.folder() / "wheels") > 1_500_000:
        assert not cancelled.wait(0.01)
        assert not any(isinstance(event, Done | Failure) for event in installation.poll())
    installation.stop()
    cancelled.set()
    assert list(installation.events())[-1] == Done({"stopped": True})
    assert runtime.find_python() is None

    index.send = send
    assert install()[-1] == FINISHED
    assert index.starts[-1] >= 1_500_000


def test_a_broken_connection_is_taken_up_again(index):
    index.send = lambda stream, content: stream.write(content[:1_100_000])
    assert install()[-1] == FINISHED


@pytest.mark.parametrize(("spoil", "cause"), [(lambda c: c[:-1] + b"?", "checksum"), (lambda c: c[:9], "broke")])
def test_a_spoilt_download_fails_and_can_be_done_again(index, spoil, cause):
    send, index.send = index.send, lambda stream, content: stream.write(spoil(content))
    assert cause in install()[-1].message
    assert runtime.find_python() is None
    index.send = send
    assert install()[-1] == FINISHED


def test_a_library_that_does_not_load_fails_the_install(index):
    index.wheels = wheel("tiny", code="raise ImportError('no such DLL')")
    assert "no such DLL" in install()[-1].message
    assert runtime.find_python() is None
    assert not runtime.own_python().exists()


def test_what_a_killed_install_left_is_not_a_runtime():
    install()
    runtime.receipt().unlink()
    next(runtime.folder().rglob("tinier.py")).unlink()
    assert runtime.find_python() is None
    assert install()[-1] == FINISHED
    subprocess.run([runtime.find_python(), "-c", "import tinier"], check=True)


@contextmanager
def another_blender_installing():
    script = "from splatsmith.addon.jobs import installer\nwith installer._exclusively(): input('locked\\n')"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        yield
        other.kill()


def test_one_blender_installs_at_a_time(index):
    earlier = plan()
    with another_blender_installing():
        assert "Another Blender" in install()[-1].message
        assert "Another Blender" in events_of(installer.remove)[-1].message
    assert install()[-1] == FINISHED
    index.wheels = {}
    assert events_of(installer.install, earlier) == [FINISHED]


def test_too_little_room_is_found_before_the_download(monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=5_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert "has 5 MB free" in install()[-1].message
    assert not list(runtime.folder().iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the CPU's torch is PyPI's")
def test_without_pytorchs_index_the_tested_torch_or_an_older_comes_from_pypi(index, monkeypatch):
    index.wheels = wheel("torch", "2.12") | wheel("torch", "99") | wheel("tqdm", "99")
    monkeypatch.setattr(runtime, "requirements", lambda: ["torch>=2.11"])
    found = plan()
    assert [each.name for each in found.wheels] == ["torch-2.12-py3-none-any.whl"]
    assert "larger" in found.remark
    monkeypatch.setattr(runtime, "requirements", lambda: ["tqdm>=4"])
    assert "tqdm==" in install()[-1].message


@pytest.mark.parametrize("has_cuda", [True, False])
def test_a_folder_gives_the_cards_build_if_it_can(index, has_cuda, tmp_path, monkeypatch):
    monkeypatch.setattr(plans, "find_card", lambda: Card(560, 8.6))
    cuda = wheel("cupy_cuda12x", "14") | wheel("nvidia_cuda_runtime_cu12") if has_cuda else {}
    events = install(folder=folder_of(tmp_path, index.wheels | cuda))
    assert runtime.installed_build() == ("cu126" if has_cuda else "cpu")
    assert any(isinstance(event, Note) for event in events) != has_cuda


def test_a_folder_that_lacks_a_wheel_says_which(tmp_path):
    assert "is not a folder of .whl files" in install(folder=tmp_path)[-1].message
    assert "tinier" in install(folder=folder_of(tmp_path, wheel("tiny", needs=["tinier"])))[-1].message


def test_the_command_fills_a_folder_and_installs_from_it_offline(index, tmp_path, monkeypatch, capsys):
    folder = str(tmp_path / "carried, by hand")
    assert main(["install-runtime", "--dry-run"]) == 0
    assert "a download of 38 MB" in capsys.readouterr().out
    assert main(["install-runtime", "--download", folder]) == 0
    assert not runtime.folder().exists()
    index.wheels = {}
    assert main(["install-runtime"]) == 1
    monkeypatch.setenv(runtime.OFFLINE, "1")
    assert main(["install-runtime", "--wheels", folder]) == 0
    assert runtime.installed_build() == "cpu"
    assert main(["install-runtime"]) == 0
    assert main(["install-runtime", "--build", "cu130"]) == 2
    assert main(["install-runtime", "--remove"]) == 0
    assert not runtime.folder().exists()


def test_the_command_fills_a_folder_for_another_machine(index, tmp_path):
    windows = wheel("tiny", tag="cp314-cp314-win_amd64", needs=["tinier; sys_platform == 'win32'"]) | wheel("tinier")
    index.wheels = windows | wheel("tiny", tag="cp313-cp313-win_amd64") | wheel("tiny", tag="py3-none-linux_x86_64")
    machine = ["--platform", "windows-x64", "--python-version", "3.14", "--build", "cpu"]
    assert main(["install-runtime", "--download", str(tmp_path / "wheels"), *machine]) == 0
    assert {path.name: path.read_bytes() for path in (tmp_path / "wheels").iterdir()} == windows


def test_the_command_honours_blenders_online_access(capfd):
    assert runtime.run_command_line(["install-runtime"], preferred="a Python that is gone", online=False) == 2
    assert "--online-mode" in capfd.readouterr().err
    assert not runtime.home().exists()
