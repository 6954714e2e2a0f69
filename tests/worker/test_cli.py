import io
import json
import os
import signal
import subprocess
import sys
import tempfile

import numpy as np
import pytest

from splatsmith.addon.formats.ply import read_ply, write_ply
from splatsmith.addon.launch import python_command
from splatsmith.addon.splats import Splats
from splatsmith.addon.worker.cli import main
from splatsmith.addon.worker.run import failure

QUICK = ["--preset", "paper", "--device", "cpu", "--steps"]


@pytest.fixture
def scene(tmp_path):
    def full(*shape):
        return np.full((2, *shape), 0.5, np.float32)

    write_ply(tmp_path / "two.ply", Splats(full(3), full(3), full(4), full(), full(4, 3), np.array([1e6, 0, 0])))
    return tmp_path / "two.ply"


def test_train_shows_progress_and_its_result(splatsmith, capture, tmp_path):
    status, out, err = splatsmith("train", capture, "--output", "new folder/szène.ply", *QUICK, 10, "--holdout")
    assert status == 0
    assert "10/10" in err
    assert f"Wrote {len(read_ply(tmp_path / 'new folder/szène.ply')):,} splats" in out
    assert all(word in out for word in ("10 steps", "Peak memory", "Device", "PSNR", "SSIM"))


def test_eval_agrees_with_training(splatsmith, capture):
    status, out, _ = splatsmith("train", capture, "--output", "scene.ply", *QUICK, 10, "--holdout", "--json")
    *events, done = map(json.loads, out.splitlines())
    assert (status, done["kind"]) == (0, "done")
    assert {"stage", "progress", "figures"} <= {event["kind"] for event in events}
    assert 0 < done["result"]["training_seconds"] < done["result"]["seconds"]
    assert 2**26 < done["result"]["peak_memory"] < 2**36
    score = json.loads(splatsmith("eval", "scene.ply", capture, "--device", "cpu", "--json")[1])
    assert score == pytest.approx(
        {"psnr": done["result"]["psnr"], "ssim": done["result"]["ssim"], "views": 2}, abs=0.01
    )


def test_info(splatsmith, capture, scene):
    facts = json.loads(splatsmith("info", scene, "--json")[1])
    assert (facts["splats"], facts["sh_degree"], facts["minimum"]) == (2, 1, [1_000_000.5, 0.5, 0.5])
    for path in capture, capture / "transforms.json":
        assert "photos: 12\ncommonest size: 64x48\nseed points: 300\n" in splatsmith("info", path)[1]


def test_convert(splatsmith, scene, tmp_path):
    assert splatsmith("convert", scene, "copy.ply")[0] == 0
    assert (tmp_path / "copy.ply").read_bytes() == scene.read_bytes()


def test_a_name_that_the_terminal_cannot_show_fails_nothing(capture, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdout", out := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["train", str(capture), "-o", str(tmp_path / "庭.ply"), *QUICK, "1"]) == 0
    assert rb"\u5ead.ply" in out.buffer.getvalue()


def test_doctor(splatsmith):
    status, out, _ = splatsmith("doctor")
    assert status == 0
    assert "torch 2." in out
    assert "cpu" in out.lower()


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ([], "COMMAND"),
        (["train", "CAPTURE"], "--output"),
        (["train", "", "-o", "a.ply"], "empty"),
        (["train", "nowhere", "-o", "a.ply"], "nowhere"),
        (["train", "CAPTURE", "-o", "a.ply", "--steps", "-1"], "steps"),
        (["train", "CAPTURE", "-o", "a.ply", "--steps", "many"], "many"),
        (["train", "CAPTURE", "-o", "a.ply", "--preset", "fine"], "fine"),
        (["train", "CAPTURE", "-o", "two.ply", "--resume"], "two.ply.checkpoint"),
        (["train", "CAPTURE", "-o", "a.blend"], "a.blend"),
        (["train", "CAPTURE", "-o", "."], "is a folder"),
        (["train", "CAPTURE", "-o", "two.ply/a.ply"], "two.ply/a.ply"),
        (["train", "CAPTURE", "-o", "a" * 245 + ".ply"], "cannot be written"),
        (["convert", "two.ply", "two.ply"], "is the input"),
        (["convert", "two.ply", "a.obj"], "a.obj"),
        (["convert", "nothing.ply", "two.ply"], "nothing.ply"),
        (["info", "nothing.ply"], "nothing.ply"),
        (["info", "a" * 300], "aaa"),
        (["eval", "two.ply", "nowhere"], "nowhere"),
    ],
)
def test_bad_input_gets_one_message(splatsmith, capture, scene, words, named):
    before = scene.read_bytes()
    status, out, err = splatsmith(*(capture if word == "CAPTURE" else word for word in words))
    assert (status, out) == (2, "")
    [message] = err.splitlines()
    assert named in message
    assert list(scene.parent.iterdir()) == [scene]
    assert scene.read_bytes() == before


def test_help_and_bad_input_do_not_wait_for_torch(capture, tmp_path):
    script = (
        "import sys; from splatsmith.addon.worker.cli import main\n"
        "assert (main(['train', '--help']), main(['train', 'nowhere', '-o', 'a.ply'])) == (0, 2)\n"
        "assert main(['train', sys.argv[1], '-o', 'a.ply', '--refine', 'nowhere.ply']) == 2\n"
        "assert 'torch' not in sys.modules"
    )
    assert b"--max-splats" in subprocess.check_output([sys.executable, "-c", script, capture], cwd=tmp_path)


def test_eval_loads_only_what_it_needs_and_leaves_the_collector_on(scene, capture):
    script = (
        "import gc, sys; from splatsmith.addon.worker.cli import main\n"
        "assert main(['eval', *sys.argv[1:]]) == 0\n"
        "assert not {'scipy.spatial', 'sympy', 'torch._dynamo'} & sys.modules.keys()\n"
        "assert gc.isenabled() and gc.get_freeze_count() > len(gc.get_objects())"
    )
    subprocess.run([sys.executable, "-c", script, scene, capture, "--device", "cpu"], check=True)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl+C", "SIGTERM"])
def test_signals_pause_and_stop(capture, tmp_path, number):
    words = ["train", capture, "-o", tmp_path / "scene.ply", *QUICK, "1000000", "--json"]
    with subprocess.Popen([*python_command("addon.worker.cli"), *words], stdout=subprocess.PIPE) as process:
        events = map(json.loads, process.stdout)
        for awaited, answer in ("figures", signal.SIGUSR1), ("paused", number):
            assert any(event["kind"] == awaited for event in events)
            process.send_signal(answer)
        result = list(events)[-1]["result"]
    assert process.returncode == 128 + number
    assert len(read_ply(tmp_path / "scene.ply")) == result["splats"]
    assert (tmp_path / "scene.ply.checkpoint").exists()


@pytest.mark.parametrize("words", [["convert", "out.spz"], ["render", "-o", "out.png", "--width", 8, "--height", 8]])
def test_sigterm_leaves_no_half_written_file(splatsmith, scene, monkeypatch, words):
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGTERM))
    assert splatsmith(words[0], scene, *words[1:])[0] == 128 + signal.SIGTERM
    assert list(scene.parent.iterdir()) == [scene]


def test_doctor_bears_a_reader_that_has_gone(splatsmith, monkeypatch):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        assert splatsmith("doctor") == (0, "", "")


def test_a_system_error_that_names_no_file_leaves_no_traceback(monkeypatch, capsys):
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.setattr(tempfile, "_candidate_tempdir_list", list)
    with pytest.raises(FileNotFoundError) as raised:
        tempfile.mkdtemp()
    assert failure(raised.value).message.startswith("No usable temporary directory")
    assert not capsys.readouterr().err
