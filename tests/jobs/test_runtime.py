import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from splatsmith.addon.errors import InputError
from splatsmith.addon.jobs import runtime
from splatsmith.addon.jobs.builds import Card, build_for, find_card, indexes_for

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script")


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("SPLATSMITH_HOME", str(tmp_path / "hôme folder"))
    monkeypatch.delenv("SPLATSMITH_PYTHON", raising=False)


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


def test_variables_that_blender_ignores_do_not_reach_its_python(tmp_path):
    script = "from splatsmith.addon.jobs import runtime; print(runtime.environment_for(None))"
    variables = os.environ | {"PYTHONPATH": str(tmp_path / "stray"), "PYTHONHOME": str(tmp_path / "stray")}
    printed = subprocess.check_output([sys.executable, "-I", "-c", script], env=variables, text=True)
    assert str(tmp_path / "stray") not in printed
    assert "PYTHONNOUSERSITE" in printed


@pytest.mark.parametrize(
    ("platform", "card", "build", "indexes"),
    [
        ("linux", Card(580, 8.9), "cu130", [None]),
        ("win32", Card(591, 12.0), "cu130", ["cu130"]),
        ("linux", Card(580, 6.1), "cpu", ["cpu", None]),
        ("win32", Card(552, 8.6), "cu126", ["cu126"]),
        ("win32", Card(572, 12.0), "cu128", ["cu128"]),
        ("linux", Card(510, 8.6), "cpu", ["cpu", None]),
        ("linux", None, "cpu", ["cpu", None]),
        ("win32", None, "cpu", [None]),
        ("darwin", None, "cpu", [None]),
    ],
)
def test_build_suits_the_card(platform, card, build, indexes):
    assert build_for(card) == build
    assert indexes_for(build, platform) == indexes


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


def test_training_without_a_runtime_says_how_to_get_one(monkeypatch, capfd):
    monkeypatch.setattr(runtime, "TRAINING_MODULES", ["absent_module"])
    assert runtime.run_command_line(["train", "photos", "--output", "scene.ply"]) == 2
    assert "blender --online-mode -c splatsmith install-runtime" in capfd.readouterr().err
    assert runtime.run_command_line(["train", "--help"]) == 0


TERMINATED_BLENDER = """
import os, signal, sys
from splatsmith.addon.jobs import runtime
signal.signal(signal.SIGALRM, lambda *_: signal.getsignal(signal.SIGTERM) and os.kill(os.getpid(), signal.SIGTERM))
signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
print(runtime.run_command_line([], sys.argv[1]), flush=True)
os._exit(0)
"""


@posix_only
def test_ending_blender_ends_its_command(tmp_path):
    python = tmp_path / "python"
    python.write_text("#!/bin/sh\nexec sleep 60\n")
    python.chmod(0o755)
    assert int(subprocess.check_output([sys.executable, "-c", TERMINATED_BLENDER, python])) == 128 + signal.SIGTERM
