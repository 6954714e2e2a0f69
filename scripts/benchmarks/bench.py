"""What a part works with, and the entry of its process."""

import faulthandler
import importlib
import importlib.util
import json
import math
import sys
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from splatsmith.addon.capture import Capture, photo_camera, read_capture
from splatsmith.addon.errors import InputError
from splatsmith.addon.settings import TrainSettings
from splatsmith.addon.splats import Camera, Splats

from .catalogue import PARTS, Options
from .clock import Step, Timing, timed
from .processes import run
from .results import SKIPPED_STATUS, Results

if TYPE_CHECKING:
    from splatsmith.addon.raster import Device

WORKING_SHARE = 0.85  # of a part's time limit; the rest is for scoring what it has


class Skipped(Exception):
    """The part cannot run here. The message says why."""


class Bench:
    def __init__(self, options: Options) -> None:
        self.options, self.results = options, Results(options)

    @cached_property
    def device(self) -> "Device":
        from splatsmith.addon.raster import open_device  # some parts need no torch

        return open_device(self.options.device, print)

    @cached_property
    def capture(self) -> Capture:
        return read_capture(Path(self.options.capture))

    @property
    def held_out_cameras(self) -> list[Camera]:
        return [photo_camera(view, self.options.max_size) for view in self.capture.split(holdout=True)[1]]

    def settings(self, preset: str) -> TrainSettings:
        """`preset` is a name, or NAME:STEPS."""
        name, _, steps = preset.partition(":")
        shared = {key: getattr(self.options, key) for key in ("max_size", "device", "seed")}
        return TrainSettings(preset=name, steps=int(steps or 0), holdout=True, **shared)

    def seconds_left(self) -> float:
        return WORKING_SHARE * (self.options.limit or math.inf) - (time.time() - self.options.started)

    def seconds_for_peer(self) -> float:
        return min(self.seconds_left(), self.options.peer_seconds or math.inf)

    def wants(self, name: str) -> bool:
        return not self.options.only or any(word.lower() in name.lower() for word in self.options.only)

    def fastest(self, work: Step) -> Timing:
        return min(timed(work) for _ in range(self.options.repeats))

    def peer_timing(
        self, command: Sequence[object], ours: Timing, repeats: int = 1, folder: Path | None = None
    ) -> tuple[Timing, bool]:
        """The fastest, and whether its first run finished before `--stop-at` times our time."""
        limit, outputs = self.options.stop_at and self.options.stop_at * ours.seconds, list[list[str] | None]()
        first = timed(lambda: outputs.append(run(command, limit, cwd=folder)))
        if None in outputs:
            return first, False
        return min([first, *(timed(lambda: run(command, cwd=folder)) for _ in range(repeats - 1))]), True

    def add_gap(self, name: str, size: str, ours: Timing, beside: str, other: Timing) -> None:
        """A feature's time and that of a peer or a floor, for `gaps` to rank."""
        others = {f"other_{key}": value for key, value in vars(other).items()}
        ratio = ours.seconds / other.seconds
        self.results.add("timed", name, size=size, **vars(ours), beside=beside, **others, ratio=ratio)

    def add_point(
        self,
        curve: str,
        splats: Splats,
        step: int,
        seconds: float,
        *,
        startup: float = 0.0,
        final: bool,
        capture: Capture | None = None,
    ) -> None:
        """Scores `splats` on the held-out photos. `seconds` are the training loop's, which `startup` precedes."""
        from splatsmith.addon.training import evaluate

        score = evaluate(splats, capture or self.capture, self.device, self.options.max_size)
        times = {"step": step, "seconds": seconds, "startup": startup}
        self.results.add("curve", curve, **times, psnr=score.psnr, ssim=score.ssim, splats=len(splats), final=final)


def main() -> int:
    faulthandler.enable()
    options = Options(**json.loads(sys.argv[1]))
    part = PARTS[options.part]
    module, function = part.function.split(":")
    try:
        if part.needs and not importlib.util.find_spec(part.needs):
            raise Skipped(f"{part.needs} is not installed")
        getattr(importlib.import_module(f".{module}", __package__), function)(Bench(options))
    except Skipped as reason:
        print(reason)
        return SKIPPED_STATUS
    except InputError as error:
        print(error)
        return 2
    return 0
