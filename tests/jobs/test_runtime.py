import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from splatsmith.addon.errors import InputError
from splatsmith.addon.jobs import installer, runtime
from splatsmith.addon.jobs.builds import Build, Card, builds_for, find_card
from splatsmith.addon.jobs.events import Done, Failure

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script")


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("SPLATSMITH_HOME", str(tmp_path / "hôme folder"))
    monkeypatch.delenv("SPLATSMITH_PYTHON", raising=False)


@pytest.fixture
def tiny_runtime(tmp_path, monkeypatch):
    """Makes the runtime one small wheel from a local folder, which this interpreter lacks."""
    with zipfile.ZipFile(tmp_path / "tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "")
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path))
    monkeypatch.setattr(installer, "find_card", lambda: None)
    monkeypatch.setattr(runtime, "requirements", lambda: ["tiny"])
    monkeypatch.setattr(runtime, "TRAINING_MODULES", ["tiny"])


def install():
    return list(installer.Installation().events())[-1]


def test_order_of_interpreters(tmp_path, monkeypatch):
    preferred, named = tmp_path / "preferred", tmp_path / "named"
    preferred.touch()
    named.touch()
    assert runtime.find_python() == Path(sys.executable)
    monkeypatch.setenv("SPLATSMITH_PYTHON", str(named))
    assert runtime.find_python() == named
    assert runtime.find_python(str(preferred)) == preferred
    with pytest.raises(InputError, match="missing"):
        runtime.find_python(str(tmp_path / "missing"))


def test_bundled_wheels_reach_only_this_interpreter(tmp_path, monkeypatch):
    wheels = str(tmp_path / "site-packages")
    monkeypatch.syspath_prepend(wheels)
    assert wheels in runtime.environment_for(None)["PYTHONPATH"].split(os.pathsep)
    monkeypatch.setenv("PYTHONPATH", wheels)
    monkeypatch.setenv("PYTHONHOME", str(tmp_path))
    assert not {"PYTHONPATH", "PYTHONHOME"} & runtime.environment_for(tmp_path / "python").keys()


def test_install_use_outgrow_and_remove(tiny_runtime, monkeypatch):
    assert runtime.find_python() is None
    assert install() == Done({"stopped": False, "python": str(runtime.own_python())})
    subprocess.run([runtime.find_python(), "-c", "import tiny"], check=True)
    with monkeypatch.context() as later_version:
        later_version.setattr(runtime, "requirements", lambda: ["tiny", "another"])
        assert runtime.find_python() is None
    installer.remove()
    assert runtime.find_python() is None
    assert not runtime.folder().exists()


def test_failed_install_is_not_taken_for_a_finished_one(tiny_runtime, monkeypatch):
    install()
    monkeypatch.setenv("UV_FIND_LINKS", str(runtime.home()))
    failure = install()
    assert isinstance(failure, Failure)
    assert "tiny" in failure.message
    assert "install.log" in failure.message
    assert runtime.own_python().exists()
    assert runtime.find_python() is None


def test_cancelled_install_can_be_done_again(tiny_runtime):
    installation = installer.Installation()
    installation.stop()
    assert list(installation.events())[-1] == Done({"stopped": True})
    assert not runtime.is_installed()
    install()
    assert runtime.is_installed()


def test_downloads_follow_uv():
    downloads = installer.Downloads()
    lines = ["Resolved 2 packages", "Downloading torch (1.5GiB)", "Downloading scipy (33.6MiB)", " Downloaded scipy"]
    assert [downloads.follow(line) for line in lines] == [False, True, True, True]
    assert (downloads.done, downloads.total) == (34, 1570)


@pytest.mark.parametrize(
    ("platform", "card", "best"),
    [
        ("linux", Card(580, 8.9), Build(None, "cupy-cuda13x")),
        ("win32", Card(591, 12.0), Build("cu130", "cupy-cuda13x")),
        ("linux", Card(580, 6.1), Build("cu126", "cupy-cuda12x")),
        ("win32", Card(552, 8.6), Build("cu126", "cupy-cuda12x")),
        ("win32", Card(572, 12.0), Build("cu128", "cupy-cuda12x")),
        ("linux", Card(510, 8.6), Build("cpu")),
        ("linux", None, Build("cpu")),
        ("win32", None, Build(None)),
        ("darwin", None, Build(None)),
    ],
)
def test_build_suits_the_card(platform, card, best):
    assert builds_for(platform, card)[0] == best


@posix_only
def test_newest_card_counts(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find_card() is None
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho '580.95.05, 6.1'\necho '580.95.05, 8.9'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    assert find_card() == Card(580, 8.9)


def test_command_line_for_blender(capfd):
    assert runtime.run_command_line(["info", "missing.ply"]) == 2
    assert "missing.ply" in capfd.readouterr().err
