"""The comparisons with gsplat.

Its own trainer has a fused SSIM from another package. Ours for it is plain torch, so the time of the whole loss is
taken off its clock.
"""

import importlib
import time
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch

from splatsmith.addon.raster import rasterize
from splatsmith.addon.splats import Splats
from splatsmith.addon.training import Trainer

from .bench import Bench, Skipped
from .frames import replayed_seconds
from .gsplat_loop import Loop, camera_arguments, parameters_of, render
from .peers import training_photos
from .timing import seconds_each, seconds_of
from .training import evenly, train_to

STEPS = 30_000
SCENE_STEPS = 7000
TIMED_STEPS = 90  # between two rounds of density control
LEAST_AGREEMENT = 30  # dB between the two rasterisers' pictures


def _gsplat(bench: Bench) -> Any:
    if bench.device.memory.type != "cuda":
        raise Skipped("gsplat needs CUDA")
    if importlib.import_module("gsplat.cuda._backend")._C is None:  # this compiles it, if that is still to do
        raise Skipped("gsplat is not compiled, and finds no nvcc")
    return importlib.import_module("gsplat")


def _loop(bench: Bench, gsplat: Any, splats: Splats, steps: int) -> tuple[Loop, float]:
    """A loop, and the seconds of its loss in a step."""
    loop = Loop(gsplat, splats, training_photos(bench), bench.capture.extent, steps, bench.device.memory)
    photo = loop.photos[0]
    picture = torch.rand(photo.shape, device=photo.device, requires_grad=True)
    seconds = seconds_each(bench.device, lambda _: torch.autograd.grad(loop.loss(picture, photo), picture), count=20)
    bench.results.add("taken off gsplat's time", "the loss of a step", ms=1e3 * seconds)
    return loop, seconds


def step(bench: Bench) -> None:
    """On a scene of the `paper` recipe, whose steps do the same work as gsplat's."""
    gsplat, device, steps = _gsplat(bench), bench.device, min(bench.options.peer_steps or STEPS, SCENE_STEPS)
    trainer, timed = Trainer(bench.capture, bench.settings(f"paper:{steps}"), device), min(TIMED_STEPS, steps)
    train_to(trainer, steps - timed)
    our_step = train_to(trainer, steps) / timed
    splats = trainer.splats()
    cameras = [camera.relative_to(splats.origin) for camera in bench.held_out_cameras]
    parameters, arguments = parameters_of(splats, device.memory), [camera_arguments(c, device.memory) for c in cameras]

    def ours(index: int) -> Any:
        return rasterize(parameters, cameras[index], device).colour

    def theirs(index: int) -> Any:
        return render(gsplat, parameters, arguments[index], splats.sh_degree)[0]

    def with_gradient(draw: Any) -> float:
        return seconds_each(device, lambda index: torch.autograd.grad(draw(index).sum(), parameters), len(cameras))

    def add(name: str, our_seconds: float, their_seconds: float) -> None:
        bench.results.add(
            "beside gsplat", name, splats=len(splats), ms=1e3 * our_seconds, gsplat_ms=1e3 * their_seconds
        )

    agreement = float(-10 * (ours(0) - theirs(0)).detach().square().mean().log10())
    if not agreement > LEAST_AGREEMENT:
        raise SystemExit(f"the two pictures agree to only {agreement:.1f} dB, so their times cannot be compared")
    their_seconds = with_gradient(theirs)
    add("render plus gradient", replayed_seconds(splats, cameras, device, gradient=True), their_seconds)
    add("the same through autograd", with_gradient(ours), their_seconds)
    loop, loss_seconds = _loop(bench, gsplat, splats, STEPS)
    add("a whole step", our_step, seconds_each(device, lambda _: loop.step(steps - 1), timed, rounds=1) - loss_seconds)


def curve(bench: Bench) -> None:
    gsplat, steps = _gsplat(bench), bench.options.peer_steps or STEPS
    seeds = Trainer(bench.capture, bench.settings("paper"), bench.device).splats()
    rotations = np.random.default_rng(0).random(seeds.rotations.shape, np.float32)  # as its recipe starts
    loop, loss_seconds = _loop(bench, gsplat, replace(seeds, rotations=rotations), steps)
    deadline, done, seconds = time.time() + bench.seconds_for_peer(), 0, 0.0

    def train(until: int) -> None:
        nonlocal done
        while done < until and time.time() < deadline:
            loop.step(done)
            done += 1

    for until in evenly(steps, bench.options.points):
        seconds += seconds_of(bench.device, partial(train, until))
        bench.add_point("gsplat", loop.splats(), done, seconds - done * loss_seconds, final=done == steps)
        if time.time() >= deadline:
            break
