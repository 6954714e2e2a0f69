"""Our own training, in this process: its curves and its memory."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from splatsmith.addon.capture import read_capture
from splatsmith.addon.training import Trainer
from splatsmith.addon.worker.memory import peak_gpu_memory, peak_memory

from .bench import Bench, Skipped
from .timing import seconds_of

MEMORY_STEPS = 300  # enough for a rescaled schedule to include density control
LEAST_RISE = 20e6  # bytes; less is the allocator's noise


def train_to(trainer: Trainer, step: int) -> float:
    """The seconds that it takes."""

    def work() -> None:
        while trainer.step < step:
            trainer.advance()
        trainer.figures()  # repeats the steps that an overflow made void

    return seconds_of(trainer.device, work)


def evenly(steps: int, points: int) -> list[int]:
    return sorted({-(-steps * point // points) for point in range(1, points + 1)})


def curves(bench: Bench) -> None:
    device = bench.device
    process_startup = time.time() - bench.options.started
    for preset in bench.options.presets:
        began = time.time()
        trainer = Trainer(read_capture(Path(bench.options.capture)), bench.settings(preset), device)
        startup, seconds = process_startup + time.time() - began, 0.0
        for step in evenly(trainer.total_steps, bench.options.points):
            seconds += train_to(trainer, step)
            bench.add_point(preset, trainer.splats(), step, seconds, startup=startup, final=step == trainer.total_steps)
        del trainer  # or the next would find less memory free


def memory(bench: Bench) -> None:
    """How far the peak rises from a run with few splats to one with many, which leaves the photos and libraries out."""
    settings = bench.settings(bench.options.scene)
    settings = replace(settings, steps=min(settings.steps or MEMORY_STEPS, MEMORY_STEPS))
    capture, random = bench.capture, np.random.default_rng(0)
    trainer = Trainer(capture, settings, bench.device)
    seeds, recipe = trainer.splats(), replace(trainer.recipe, seeds_per_pixel=np.inf)
    del trainer

    def run(count: int) -> tuple[int, int]:
        chosen = random.integers(len(seeds), size=count)
        positions = seeds.origin + random.normal(seeds.positions[chosen], seeds.scales[chosen])
        seeded = replace(capture, seed_positions=positions, seed_colours=np.full((count, 3), 128, np.uint8))
        trainer, most = Trainer(seeded, replace(settings, max_splats=count), bench.device, recipe), 0
        for step in [0, *evenly(trainer.total_steps, 30)]:
            train_to(trainer, step)
            most = max(most, trainer.figures().splats)
        return most, peak_gpu_memory() if bench.device.memory.type == "cuda" else peak_memory()

    (few, low), (many, high) = run(max(10, bench.options.splats // 10)), run(bench.options.splats)
    if high - low < LEAST_RISE or many <= few:
        raise Skipped("these are too few splats to raise the peak")
    rise = (high - low) / (many - few)
    bench.results.add("memory", settings.preset, splats=many, peak_GB=high / 1e9, GB_a_million=rise / 1e3)
