import sys
from dataclasses import fields, replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from splatsmith.addon.capture import load_photo, read_capture
from splatsmith.addon.raster import rasterize
from splatsmith.addon.splats import Camera
from splatsmith.addon.training import Trainer, evaluate
from splatsmith.scripts.benchmarks import floors, gaps, gsplat_loop, peers, stages
from splatsmith.scripts.benchmarks.bench import Bench
from splatsmith.scripts.benchmarks.catalogue import Options
from splatsmith.scripts.benchmarks.clock import Timing
from splatsmith.scripts.benchmarks.processes import follow
from splatsmith.scripts.benchmarks.results import Results
from splatsmith.scripts.benchmarks.targets import races


@pytest.fixture
def bench(capture, tmp_path):
    given = {"capture": str(capture), "out": str(tmp_path)}
    given |= {"device": "cpu", "max_size": 1600, "seed": 0, "started": 1.0}
    return Bench(Options(**{field.name: given.get(field.name) for field in fields(Options)}))


def test_a_time_limit_ends_a_command_and_what_it_started():
    """The child holds the output open, so `follow` can return only once that has ended too."""
    child = "import time; time.sleep(60); print('survived')"
    parent, lines = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])", []
    assert follow([sys.executable, "-c", parent], 2, lines.append) is None
    assert not lines
    assert follow([sys.executable, "-c", "raise SystemExit(3)"], None) == 3


def test_a_later_run_replaces_only_its_own_rows(bench):
    for name, changes in [("a", {}), ("b", {}), ("a", {"started": 2.0}), ("b", {"started": 3.0, "max_size": 20})]:
        for _ in range(2):
            Results(replace(bench.options, **changes)).add("curve", name)
    runs = {name: [row["run"] for row in rows] for name, rows in bench.results.table("curve").items()}
    assert runs == {"a": [2.0, 2.0], "b": [1.0, 1.0]}


def test_the_gaps_are_the_latest_of_each_feature_at_each_size(bench):
    for started, size, seconds in (1.0, "small", 9), (2.0, "large", 3), (3.0, "small", 2):
        Bench(replace(bench.options, started=started)).add_gap("a", size, Timing(seconds, 0), "a floor", Timing(1, 0))
    gaps.gaps(bench)
    assert [(row["size"], row["gap"]) for row in bench.results.rows("gap")] == [("large", 3), ("small", 2)]


@pytest.mark.parametrize(
    ("peer", "final", "goal", "expected"),
    [
        ("LiteGS", True, None, [(100, "met")]),
        ("OpenSplat", True, None, [(101 / 2, "met")]),  # with the second before the first step
        ("OpenSplat", False, None, [(101 / 2, "met"), (101 / 4, "open")]),
        ("OpenSplat", False, 27.8, [(101 / 2, "met"), (101 / 4, "open")]),
        ("gsplat", True, 40, [(100, "met"), (0, "open")]),
    ],
)
def test_time_to_equal_psnr(peer, final, goal, expected):
    def curve(*points):
        return [{"seconds": seconds, "psnr": psnr, "startup": 1, "final": final} for seconds, psnr in points]

    curves = {"draft": curve((1, 26)), "standard": curve((2, 25), (3, 28)), peer: curve((50, 20), (100, 26))}
    assert [(race.result, race.verdict) for race in races(curves, goal)] == expected


def test_every_kernel_of_a_step_has_its_stage_and_profiling_changes_nothing(bench):
    profiler = stages.Profiler(bench.device)
    plain, profiled = (Trainer(bench.capture, bench.settings("paper:4"), d) for d in (bench.device, profiler.device))
    for _ in range(4):
        profiler.timing = "staged"
        plain.advance()
        profiled.advance()
        profiled.figures()
    assert profiled.figures().loss == pytest.approx(plain.figures().loss, rel=1e-4)
    sizes, _ = profiler.samples["staged"][-1]
    assert sizes.pixels == 64 * 48
    assert 0 < sizes.visible <= min(sizes.pairs, sizes.splats)
    for stage, launches in zip(floors.STAGES, floors.by_stage(plain.stepper.launches()), strict=True):
        assert {launch.kernel for launch in launches} == set(stage.kernels) - {"blend_gradient_with_statistics"}


def test_a_peer_gets_the_training_photos_and_no_other(bench, tmp_path):
    (tmp_path / "copy").mkdir()
    peers.write_training_set(bench, tmp_path / "copy")
    copy, (training, held_out) = read_capture(tmp_path / "copy"), bench.capture.split(holdout=True)
    assert held_out
    assert len(list((tmp_path / "copy/images").iterdir())) == len(training)
    for theirs, ours in zip(copy.views, training, strict=True):
        np.testing.assert_allclose(theirs.camera.camera_from_world, ours.camera.camera_from_world, atol=1e-6)
        np.testing.assert_array_equal(load_photo(theirs, 64).pixels, load_photo(ours, 64).pixels)


def test_opensplats_saves_are_taken_off_its_clock(monkeypatch):
    lines = {3: "Step 1: 0.3", 5: "Step 2: 0.2", 9: "Wrote a b_2.ply", 10: "Step 3: 0.1", 12: "Wrote a b_3.ply"}
    lines |= {13: "Wrote cameras.json", 15: "Wrote a b.ply"}
    monkeypatch.setattr(peers, "time", SimpleNamespace(perf_counter=iter([0, *lines]).__next__))
    clock = peers.OpenSplatClock()
    for line in lines.values():
        clock.read(line)
    assert clock.startup == 3
    assert [(step, path.name, at) for step, (path, at) in clock.saves.items()] == [
        (2, "a b_2.ply", 2),
        (3, "a b_3.ply", 3),
    ]


def test_the_loop_for_gsplat_learns(bench):
    """gsplat needs a GPU, so our rasteriser stands in for it, behind its signature."""

    def rasterization(means, quats, scales, opacities, colors, viewmats, Ks, width, height, sh_degree, packed):
        (fx, _, cx), (_, fy, cy), _ = Ks[0].tolist()
        camera = Camera(width, height, (fx, fy), (cx, cy), viewmats[0].double().numpy())
        splats = gsplat_loop.Parameters(
            means, scales.log(), quats, opacities.logit(), colors[:, : (sh_degree + 1) ** 2]
        )
        return rasterize(splats, camera, bench.device).colour[None], None, {}

    hooks = ("check_sanity", "initialize_state", "step_pre_backward", "step_post_backward")
    strategy = SimpleNamespace(**dict.fromkeys(hooks, lambda *_, **__: None))
    gsplat = SimpleNamespace(rasterization=rasterization, DefaultStrategy=lambda: strategy)
    seeds = Trainer(bench.capture, bench.settings("paper"), bench.device).splats()
    loop = gsplat_loop.Loop(gsplat, seeds, peers.training_photos(bench), bench.capture.extent, 40, torch.device("cpu"))
    for step in range(40):
        loop.step(step)
    before, after = (evaluate(splats, bench.capture, bench.device, 64).psnr for splats in (seeds, loop.splats()))
    assert after > before + 2
