"""Both commands on the CPU, at a tiny size."""

import shutil

import pytest
from PIL import Image

from splatsmith.addon.launch import PACKAGE_FOLDER
from splatsmith.scripts.benchmarks.floors import STAGES
from splatsmith.tests.scripts.running import run_script

TINY = "--device cpu --presets standard:30 --scene standard:30 --points 2 --splats 2000 --frame 96 54 --tests sort"


def run(script, capture, out, *more):
    return run_script(script, out, capture, *TINY.split(), *more)


def test_the_gpu_check_runs_from_a_copy_under_any_name(capture, tmp_path):
    checkout = tmp_path / "some copy-é"
    for folder in ("addon", "kernels", "scripts", "tests"):
        shutil.copytree(PACKAGE_FOLDER / folder, checkout / folder)
    for file in ("__init__.py", "pyproject.toml"):
        shutil.copy(PACKAGE_FOLDER / file, checkout)

    status, tables = run(checkout / "scripts/gpu_check.py", capture, tmp_path / "out")

    assert status == 0
    done = {name for name, row in tables["part"].items() if row["outcome"] == "done"}
    assert done >= {"device", "tests", "stages", "commands", "curves", "frames", "plot"}
    assert "needs CUDA" in tables["part"]["sanitizer"]["reason"]
    assert "--litegs" in tables["part"]["litegs"]["reason"]
    assert all(tables["stage"][stage.name]["ratio"] > 0 for stage in STAGES)
    # Pausing to score leaves the training as it is.
    curve, command = tables["curve"]["standard:30"], tables["command"]["standard:30"]
    assert curve["final"]
    assert curve["psnr"] == pytest.approx(command["psnr"], abs=0.01)
    assert command["seconds"] > command["loop_seconds"] > 0
    (plot,) = (tmp_path / "out").glob("psnr-*.png")
    assert Image.open(plot).format == "PNG"


def test_a_part_that_fails_does_not_stop_the_next(capture, tmp_path):
    parts = "--parts commands ply start targets --presets nonesuch --counts 100"
    status, tables = run(PACKAGE_FOLDER / "scripts/benchmark.py", capture, tmp_path / "out", *parts.split())

    assert status == 1
    assert [row["outcome"] for row in tables["part"].values()] == ["failed", "done", "done", "done"]
    assert "nonesuch" in tables["part"]["commands"]["reason"]
    start, (target,) = tables["start"]["first job"], tables["target"].values()
    assert target["result"] == pytest.approx(start["decoding_seconds"] / start["seconds"])
