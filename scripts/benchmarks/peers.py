"""Other trainers, run as programs on a copy of the capture that lacks the held-out photos."""

import re
import sys
import tempfile
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from splatsmith.addon.capture import Capture, Photo, View, load_photo
from splatsmith.addon.formats.ply import read_ply
from splatsmith.addon.splats import Bytes
from splatsmith.tests.synthetic import write_colmap

from .bench import Bench, Skipped
from .processes import follow

OPENSPLAT_STEPS = 2400
OPENSPLAT_STEPS_PER_RESOLUTION = 1000
# Steps and flags of the two recipes that LiteGS publishes figures for: its fast one, and its default.
LITEGS_RECIPES: list[tuple[int, tuple[str, ...]]] = [
    (10_000, ("--position_lr_final=1.6e-5", "--densification_interval=2")),
    (30_000, ()),
]


def training_photos(bench: Bench) -> list[Photo]:
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda view: load_photo(view, bench.options.max_size), bench.capture.split(True)[0]))


def over_black(photo: Photo) -> Bytes:
    pixels = photo.pixels
    return pixels if pixels.shape[2] == 3 else np.round(pixels[..., :3] * (pixels[..., 3:] / 255)).astype(np.uint8)


def write_training_set(bench: Bench, folder: Path) -> None:
    """A COLMAP project with the very pixels that we train on."""
    capture = bench.capture
    if not len(capture.seed_positions):
        raise Skipped("this peer needs a capture with points")
    (folder / "images").mkdir()
    frames = []
    for index, photo in enumerate(training_photos(bench)):
        frames.append((f"{index:05}.png", photo.camera.relative_to(capture.origin)))
        Image.fromarray(over_black(photo)).save(folder / "images" / frames[-1][0], compress_level=1)
    write_colmap(folder / "sparse/0", frames, capture.seed_positions - capture.origin, capture.seed_colours)


def centred(capture: Capture) -> Capture:
    """OpenSplat and LiteGS take the principal point for the picture's centre. These cameras undo that offset."""

    def centre(view: View) -> View:
        camera = view.camera
        return replace(view, camera=replace(camera, principal_point=(camera.width / 2, camera.height / 2)))

    return replace(capture, views=tuple(map(centre, capture.views)), test_views=tuple(map(centre, capture.test_views)))


def _add_file(bench: Bench, name: str, path: Path, step: int, seconds: float, startup: float, final: bool) -> None:
    splats = read_ply(path)
    splats = replace(splats, origin=splats.origin + bench.capture.origin)
    bench.add_point(name, splats, step, seconds, startup=startup, final=final, capture=centred(bench.capture))


class OpenSplatClock:
    """Reads its output as it comes. The time from a step's line to its file being written is not counted."""

    def __init__(self) -> None:
        self._began = time.perf_counter()
        self._step, self._step_at, self._saving = 0, 0.0, 0.0
        self.startup = 0.0  # until the first step's line
        self.saves: dict[int, tuple[Path, float]] = {}
        self.last_lines: deque[str] = deque(maxlen=10)

    def read(self, line: str) -> None:
        now = time.perf_counter() - self._began
        self.last_lines.append(line)
        if step := re.match(r"Step (\d+):", line):
            self._step, self._step_at, self.startup = int(step[1]), now, self.startup or now
        elif (saved := re.fullmatch(r"Wrote (.*\.ply)", line)) and self._step not in self.saves:
            self.saves[self._step] = Path(saved[1]), self._step_at - self.startup - self._saving
            self._saving += now - self._step_at


def opensplat(bench: Bench) -> None:
    if not bench.options.opensplat:
        raise Skipped("no --opensplat was given")
    steps = bench.options.peer_steps or OPENSPLAT_STEPS
    flags = {
        "--num-iters": steps,
        "--resolution-schedule": max(1, steps * OPENSPLAT_STEPS_PER_RESOLUTION // OPENSPLAT_STEPS),
        "--save-every": max(1, steps // bench.options.points),
    }
    with tempfile.TemporaryDirectory() as folder:
        write_training_set(bench, Path(folder))
        command = [bench.options.opensplat, folder, "--cpu", "--keep-crs", "--output", Path(folder, "scene.ply")]
        clock = OpenSplatClock()
        status = follow([*command, *(f"{k}={v}" for k, v in flags.items())], bench.seconds_for_peer(), clock.read)
        for step, (path, seconds) in clock.saves.items():  # only now, so that it had the cores to itself
            _add_file(bench, "OpenSplat", path, step, seconds, clock.startup, final=step == steps)
    if status or not clock.saves:
        cause = f"ended with status {status}" if status else "saved nothing in the time given"
        raise SystemExit("\n".join([*clock.last_lines, f"OpenSplat {cause}"]))


def litegs(bench: Bench) -> None:
    """A whole run for each point, since its clock would count the saves in between, and its schedule fits the run."""
    if not bench.options.litegs:
        raise Skipped("no --litegs was given")
    if bench.device.memory.type != "cuda":
        raise Skipped("LiteGS needs CUDA")
    lines: list[str] = []
    if follow([sys.executable, "-c", "import litegs"], None, lines.append, cwd=bench.options.litegs):
        raise Skipped(f"LiteGS cannot be imported: {' '.join(lines[-1:])}")
    recipes = [(bench.options.peer_steps, LITEGS_RECIPES[0][1])] if bench.options.peer_steps else LITEGS_RECIPES
    with tempfile.TemporaryDirectory() as folder:
        write_training_set(bench, Path(folder))
        deadline = time.time() + bench.seconds_for_peer()
        for steps, flags in recipes:
            model, lines = Path(folder, str(steps)), []
            command = [sys.executable, "example_train.py", "-s", folder, "-m", model, "--resolution=1"]
            command += [f"--iterations={steps}", f"--position_lr_max_steps={steps}", *flags]
            status = follow(command, deadline - time.time(), lines.append, cwd=bench.options.litegs)
            if status is None and steps != recipes[0][0]:
                break
            if status != 0:
                cause = f"ended with status {status}" if status else "ran out of time"
                raise SystemExit("\n".join([*lines[-20:], f"LiteGS {cause}"]))
            seconds = float(re.findall(r"takes: ([\d.]+)", "\n".join(lines))[-1])
            scene = model / "point_cloud/finish/point_cloud.ply"
            _add_file(bench, "LiteGS", scene, steps, seconds, 0.0, final=steps == recipes[-1][0])
