"""The parts that time features, at a tiny size."""

import re
import shlex
import sys

import pytest

from splatsmith.addon.launch import PACKAGE_FOLDER
from splatsmith.addon.worker.cli import COMMANDS
from splatsmith.scripts.benchmarks.clock import timed
from splatsmith.scripts.benchmarks.gaps import ranked
from splatsmith.scripts.benchmarks.processes import run
from splatsmith.tests import solvable, synthetic
from splatsmith.tests.scripts.running import run_script

TINY = "--device cpu --counts 123 --photos 4 --frame 64 48 --repeats 1"


def benchmark(folder, arguments, *captures):
    words = [*captures, *TINY.split(), *shlex.split(arguments)]
    status, tables = run_script(PACKAGE_FOLDER / "scripts/benchmark.py", folder / "out", *words)
    assert status == 0
    assert {row["outcome"] for row in tables["part"].values()} == {"done"}
    return tables


def test_the_parts_in_blender_time_their_features_and_all_are_ranked(tmp_path):
    tables = benchmark(tmp_path, "--parts editing viewport render ply gaps")
    expected = {"Crop", "Reduce to half", "viewport", "select by a click", "render a still, kernels", "read_ply"}
    assert expected <= tables["timed"].keys()
    assert tables["gap"].keys() == tables["timed"].keys()


def test_operators_and_commands_are_timed(tmp_path):
    """Not the commands that start torch, which take seconds each."""
    tables = benchmark(tmp_path, "--parts interfaces --only operator splats frames facts")
    expected = {"write splats, command", "export a capture, operator", "refine, operator", "video frames"}
    assert expected <= tables["timed"].keys()
    assert "train, command" not in tables["timed"]
    assert tables["not ours"].keys() == {"start Python", "start Python, import torch"}


def test_every_operator_and_command_is_in_a_benchmark():
    def named(pattern, files):
        return {name for file in PACKAGE_FOLDER.glob(files) for name in re.findall(pattern, file.read_text("utf-8"))}

    operators = named(r'bl_idname = "splatsmith\.(\w+)"', "addon/blender/**/*.py")
    untimed = operators - named(r"OURS\.(\w+)", "scripts/benchmarks/*.py")
    # The network sets the installer's pace. A click's work is timed without its operator, which needs a window.
    assert untimed == {"install_runtime", "install_runtime_from_folder", "remove_runtime", "select", "job_result"}
    assert COMMANDS.keys() - named(r'"([\w-]+)"[],]', "scripts/benchmarks/*.py") == {"install-runtime"}


def test_a_job_is_timed_at_ten_times_its_size_and_what_it_holds_is_counted(tmp_path):
    tables = benchmark(tmp_path, "--parts scale --usual-size 2 --only 'shot, gpu'")
    large = tables["scale"]["Animation, gpu"]
    assert large["size"] == "20 frames"
    assert 0.5 < large["memory_growth"] < 2
    # The renderer and one upload, although each frame has new splats.
    assert [census["GPU objects"] for census in tables["held"].values()] == [2, 2]


def test_training_is_timed_with_and_without_its_preview(capture, tmp_path):
    (row,) = benchmark(tmp_path, "--parts preview --scene standard:40", capture)["preview"].values()
    assert row["cost"] == pytest.approx(row["seconds_with"] / row["seconds_without"] - 1)


def test_reordered_splats_are_found_again(tmp_path):
    tables = benchmark(tmp_path, "--parts formats --only .splat")
    assert tables["timed"].keys() == {"PLY import", "PLY to Splat", "Splat to PLY"}
    assert tables["errors"]["Splat to PLY"]["position"] == 0  # a .splat's are exact
    assert tables["errors"]["Splat to PLY"]["degrees"] > 0


def test_solved_poses_are_compared_with_the_true_ones_and_a_slow_peer_is_stopped(tmp_path):
    solvable.write_photos(tmp_path / "walk/images", 6)
    cameras = [(f"{index:03}.jpg", camera) for index, camera in enumerate(solvable.walk(6))]
    synthetic.write_colmap(tmp_path / "walk/sparse", cameras)
    tables = benchmark(tmp_path, "--parts poses gaps --stop-at 0.01", tmp_path / "walk")
    (ours,) = tables["poses"].values()
    assert ours["placed"] == 6
    assert ours["position_error"] < 0.02
    assert ours["rotation_error"] < 2
    assert tables["gap"]["solve walk, command"]["beside"].endswith("stopped")
    assert "solve walk, operator" in tables["gap"]


def test_a_tiny_floor_does_not_top_the_gaps():
    rows = [{"seconds": ours, "other_seconds": other} for ours, other in [(0.05, 1e-6), (1, 2), (3, 1), (0.5, 0.01)]]
    assert [gap for gap, _ in ranked(rows, "seconds")] == pytest.approx([5, 3, 1, 0.5])


@pytest.mark.skipif(sys.platform == "win32", reason="it does not tell the time of ended processes")
def test_cpu_time_includes_other_processes():
    spin = "import time\nwhile time.process_time() < 0.2: pass"
    assert timed(lambda: run([sys.executable, "-c", spin])).cpu_seconds > 0.15
