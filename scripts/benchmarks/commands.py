"""The product as people start it: the command line, and a job for a warm worker."""

import io
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from PIL import Image

from splatsmith.addon.jobs.client import Worker
from splatsmith.addon.jobs.events import Done, Failure, Figures, Stage
from splatsmith.addon.jobs.jobs import TrainJob
from splatsmith.addon.jobs.wire import decode
from splatsmith.addon.worker.commands.options import flag

from .bench import Bench
from .processes import SPLATSMITH, follow


def commands(bench: Bench) -> None:
    for preset in bench.options.presets:
        seconds, result = _train(bench, preset)
        bench.results.add(
            "command",
            preset,
            seconds=seconds,
            loop_seconds=result["training_seconds"],
            **{name: result[name] for name in ("steps", "psnr", "ssim", "splats")},
            peak_GB=result["peak_memory"] / 1e9,
            peak_GPU_GB=result["peak_gpu_memory"] and result["peak_gpu_memory"] / 1e9,
        )


def _train(bench: Bench, preset: str) -> tuple[float, dict[str, Any]]:
    """The command's seconds without its scoring, and its result."""
    settings = bench.settings(preset)
    flags = [f"{flag(name)}={getattr(settings, name)}" for name in ("preset", "steps", "max_size", "device", "seed")]
    events: list[tuple[float, Any]] = []

    def on_line(line: str) -> None:
        if line.startswith('{"kind"'):
            events.append((time.perf_counter(), decode(line)))
        else:
            print(line)

    with tempfile.TemporaryDirectory() as folder:
        paths = [bench.options.capture, "--output", Path(folder, "scene.ply")]
        began = time.perf_counter()
        status = follow([*SPLATSMITH, "train", *paths, "--holdout", "--json", *flags], None, on_line)
        seconds = time.perf_counter() - began
    if status:
        raise SystemExit(f"training with {preset} ended with status {status}")
    scoring = next(when for when, event in events if isinstance(event, Stage) and event.name.startswith("Scoring"))
    done, last = next((when, event) for when, event in events if isinstance(event, Done))
    return seconds - (done - scoring), last.result


def start(bench: Bench) -> None:
    decoding = 0.0
    for photo in {view.photo for view in bench.capture.split(holdout=True)[0]}:
        data = io.BytesIO(photo.read_bytes())  # which also leaves the file in the system's cache for the worker
        began = time.perf_counter()
        Image.open(data).load()
        decoding += time.perf_counter() - began

    settings = bench.settings(bench.options.scene)
    with tempfile.TemporaryDirectory() as folder, Worker(Path(sys.executable), warm=True) as worker:
        # A worker answers only once it is warm, and an empty folder is refused before anything else is prepared.
        worker.submit(TrainJob(folder, f"{folder}/nothing.ply", settings))
        list(worker.events())
        for name in ("first job", "second job"):
            seconds = _to_first_step(worker, TrainJob(bench.options.capture, f"{folder}/{name}.ply", settings))
            bench.results.add("start", name, seconds=seconds, decoding_seconds=decoding)


def _to_first_step(worker: Worker, job: TrainJob) -> float:
    began, times = time.perf_counter(), []
    worker.submit(job)
    for event in worker.events():
        if isinstance(event, Failure):
            raise SystemExit(event.message)
        if isinstance(event, Figures):  # unlike progress, these wait for the device
            times.append(time.perf_counter() - began)
            worker.stop()
    return times[0]
