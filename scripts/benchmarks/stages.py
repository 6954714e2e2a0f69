"""A step's time by stage, sampled evenly over a real training run."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache

import numpy as np

from splatsmith.addon.raster import Device
from splatsmith.addon.raster.launch import Launch
from splatsmith.addon.training import Trainer

from .bench import Bench
from .floors import STAGES, Sizes, by_stage, peak_rates, sizes_of
from .timing import seconds_in_turn

SAMPLES = 200
LATE_SHARE = 0.1


class Profiler:
    """Its `device` records a step twice, whole and as one program a stage. A trainer cannot tell the difference."""

    def __init__(self, device: Device) -> None:
        self._real, self.device = device, copy.copy(device)
        self.device.record = self._record
        self.timing: str | None = None  # "staged" or "whole", for the next step alone
        self.samples: dict[str, list[tuple[Sizes, list[float]]]] = {"staged": [], "whole": []}

    def _record(self, launches: Sequence[Launch]) -> Callable[[], None]:
        whole: Callable[[], None] = self._real.record(launches)
        if not any(launch.kernel == "update" for launch in launches):
            return whole
        staged = cache(lambda: [self._real.record(group) if group else lambda: None for group in by_stage(launches)])
        used = set()

        def program() -> None:
            timing, self.timing = self.timing, None
            if not timing:
                used.add("whole")
                return whole()
            seconds = seconds_in_turn(self._real, staged() if timing == "staged" else [whole])
            # The first launch of a CUDA graph also uploads it.
            if (timing in used or self._real.memory.type != "cuda") and (sizes := sizes_of(launches, self._real)):
                self.samples[timing].append((sizes, seconds))
            used.add(timing)
            return None

        return program


def stages(bench: Bench) -> None:
    bandwidth, arithmetic = peak_rates(bench.device)
    bench.results.add("rates", bench.device.description, GB_a_second=bandwidth / 1e9, GFMA_a_second=arithmetic / 1e9)
    profiler = Profiler(bench.device)
    trainer = Trainer(bench.capture, bench.settings(bench.options.scene), profiler.device)
    stride = max(3, trainer.total_steps // SAMPLES)
    while trainer.step < trainer.total_steps and bench.seconds_left() > 0:
        if timing := {0: "staged", 1: "staged", 2: "whole"}.get(trainer.step % stride):
            trainer.figures()  # recovers from an overflow, after which steps do nothing
        profiler.timing = timing
        trainer.advance()
    if not all(profiler.samples.values()):
        raise SystemExit("too few steps were made to time them")

    sizes = [size for size, _ in profiler.samples["staged"]]
    means = {name: round(np.mean([getattr(size, name) for size in sizes])) for name in asdict(sizes[0])}
    bench.results.add("mean step", bench.options.scene, steps=trainer.step, **means)
    staged, whole = (1e3 * np.array([times for _, times in profiler.samples[kind]]) for kind in ("staged", "whole"))

    def add(name: str, times: np.ndarray, floor: float, bound: str | None = None) -> None:
        mean, late = float(times.mean()), float(times[-max(1, round(LATE_SHARE * len(times))) :].mean())
        bench.results.add("stage", name, ms=mean, floor_ms=floor, ratio=mean / floor, bound_by=bound, late_ms=late)

    total = 0.0
    for stage, times in zip(STAGES, staged.T, strict=True):
        moving = 1e3 * float(np.mean([stage.bytes_moved(size) for size in sizes])) / bandwidth
        computing = 1e3 * float(np.mean([stage.operations(size) for size in sizes])) / arithmetic
        add(stage.name, times, max(moving, computing), "memory" if moving > computing else "arithmetic")
        total += max(moving, computing)
    add("all stages", staged.sum(1), total)
    add("a step as one program", whole[:, 0], total)
