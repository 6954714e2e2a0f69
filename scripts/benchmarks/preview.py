"""What the live preview costs training: the same run with and without it, in turns.

There is no window, so each time that the preview changes, Blender's viewport and our draw handler draw off screen, on
the thread that follows the job.
"""

import statistics
import time
from dataclasses import replace
from functools import partial

import bpy

from splatsmith.addon.blender.background import runner, state
from splatsmith.addon.blender.viewport.kept import previews
from splatsmith.addon.settings import TrainSettings
from splatsmith.tests.blender.clicking import click
from splatsmith.tests.blender.offscreen import in_viewport

from .bench import Bench
from .in_blender import OURS, addon, start_gpu
from .viewport import Screen

WARM_UP_STEPS = 20


def train(settings: TrainSettings, screen: Screen | None) -> tuple[float, int]:
    """Seconds of training, and how many previews were drawn."""
    start = partial(click, OURS.train) if screen else OURS.train
    start(**{name: getattr(settings, name) for name in ("preset", "steps", "max_size", "device", "seed")})
    shown, count = None, 0
    while screen and runner.tick() and state.running:
        if (preview := next(iter(previews.values()), None)) is not shown:
            with in_viewport():  # only here, since a timer has no area
                screen.frame_seconds(0)
            shown, count = preview, count + 1
        time.sleep(runner.POLL_SECONDS)
    if errors := [message.text for message in state.messages if message.is_error]:
        raise SystemExit(errors[0])
    splat = bpy.context.view_layer.objects.active
    seconds = splat["splatsmith_result"]["training_seconds"]
    bpy.data.pointclouds.remove(splat.data)
    return seconds, count


def preview(bench: Bench) -> None:
    settings = bench.settings(bench.options.scene)
    with addon(bench):
        start_gpu(bench)
        OURS.import_capture(filepath=bench.options.capture)
        screen = Screen(*bench.options.frame)
        train(replace(settings, steps=WARM_UP_STEPS), screen)
        runs = [train(settings, each) for each in (None, screen) * bench.options.repeats]
    plain, live = (statistics.median(seconds for seconds, _ in runs[first::2]) for first in (0, 1))
    figures = {"seconds_without": plain, "seconds_with": live, "previews": runs[-1][1], "cost": live / plain - 1}
    bench.results.add("preview", bench.options.scene, **figures)
