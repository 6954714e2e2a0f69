"""Each feature through its operator and through its command, beside the least that it has to do with its input.

A command is timed from its start to its exit, so its floor also starts Python, and imports torch if the command has to.
Training takes only a few steps, since `commands` and `stages` time the loop. Operators find the training worker warm,
as after opening the Splats tab.
"""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import bpy

from splatsmith.addon.blender.background import state
from splatsmith.addon.capture.video import extract_frames
from splatsmith.addon.formats.ply import write_ply
from splatsmith.tests.blender.clicking import click, run_timer

from . import generated, raw
from .bench import Bench
from .clock import Step
from .in_blender import OURS, addon, clicked, operator_timing
from .processes import SPLATSMITH, floor_command, run

STEPS = 20
VIDEO_FRAMES = 10
REFINED_SPLATS = 20_000
FRAMES_A_PHOTO = 5
SCENE_PHOTO_SIZE = 64  # so that the time is what Capture Scene adds to each render
TORCH = ("torch",)


@dataclass(frozen=True)
class Feature:
    name: str
    floor: Callable[[Path], None]  # of raw.py
    command: Sequence[object] = ()
    operator: Step | None = None
    prepare: Step | None = None  # comes before the operator
    imports: Sequence[str] = ()  # what the command cannot do without


def splat_features(bench: Bench, ply: Path, count: int, out: Path) -> Iterator[Feature]:
    load, (width, height) = clicked(OURS.import_splats, filepath=str(ply)), bench.options.frame
    render = "render", ply, "--width", width, "--height", height, "--device", bench.options.device, "--output"
    yield Feature("read splats", raw.read, ["info", ply], load)
    save = clicked(OURS.export_splats, filepath=str(out / "copy.ply"))
    yield Feature("write splats", raw.copy, ["convert", ply, out / "copy.ply"], save, load)
    yield Feature("reduce splats to half", raw.copy, ["convert", ply, out / "few.ply", "--reduce", count // 2])
    yield Feature("render a still", raw.read, [*render, out / "still.png"], imports=TORCH)
    yield Feature("render a video", raw.read, [*render, out / "turn.mp4", "--frames", VIDEO_FRAMES], imports=TORCH)
    yield Feature("orbit", raw.read, operator=clicked(OURS.orbit), prepare=load)


def pause_and_stop() -> None:
    """Until the result so far is in the scene."""
    OURS.pause()
    run_timer(until=lambda: state.running.paused)
    OURS.stop()
    run_timer()


def capture_features(bench: Bench, capture: Path, ball: Path, out: Path) -> Iterator[Feature]:
    load = clicked(OURS.import_capture, filepath=str(capture))
    shared = {"device": bench.options.device, "max_size": bench.options.max_size}
    flags = "--device", bench.options.device, "--max-size", bench.options.max_size
    train = "train", capture, "--output", out / "trained.ply", "--preset", "draft", "--steps", STEPS, *flags

    def load_for_export() -> None:
        shutil.rmtree(out / "exported", ignore_errors=True)
        load()

    def load_with_ball() -> None:
        load()
        parent = bpy.context.object
        OURS.import_splats(filepath=str(ball), up="Z")
        bpy.context.object.parent = parent

    def start_training() -> None:
        load()
        click(OURS.train, **shared)
        run_timer(until=lambda: state.running.figures)

    yield Feature("read a capture", raw.decode, ["info", capture], load)
    export = clicked(OURS.export_capture, filepath=str(out / "exported"))
    yield Feature("export a capture", raw.copy, operator=export, prepare=load_for_export)
    yield Feature("fly through", raw.read, operator=clicked(OURS.fly_through), prepare=load)
    yield Feature("look through", raw.read, operator=clicked(OURS.look_through, step=1), prepare=load)
    yield Feature("flip", raw.read, operator=clicked(OURS.flip), prepare=load)
    yield Feature("train", raw.decode, train, clicked(OURS.train, preset="draft", steps=STEPS, **shared), load, TORCH)
    yield Feature("pause and stop", raw.read, operator=pause_and_stop, prepare=start_training)
    refine = clicked(OURS.refine, preset="draft", steps=STEPS, **shared)
    yield Feature("refine", raw.decode, [*train, "--refine", ball], refine, load_with_ball, TORCH)
    yield Feature("score", raw.decode, ["eval", ball, capture, *flags], imports=TORCH)


def measure(bench: Bench, feature: Feature, source: Path, size: str) -> None:
    floor = feature.floor.__name__
    duties = ["start Python", *(f"import {module}" for module in feature.imports)]
    beside = ", ".join(duties if feature.floor is raw.nothing else [*duties, floor])
    if feature.command and bench.wants(name := f"{feature.name}, command"):
        commands = [*SPLATSMITH, *feature.command], floor_command(feature.floor, source, *feature.imports)
        ours, other = (bench.fastest(partial(run, command)) for command in commands)
        bench.add_gap(name, size, ours, beside, other)
    if feature.operator and bench.wants(name := f"{feature.name}, operator"):
        ours = operator_timing(bench, feature.operator, feature.prepare)
        bench.add_gap(name, size, ours, floor, bench.fastest(partial(feature.floor, source)))


def measure_video(bench: Bench, frames: int, out: Path) -> None:
    """Solving, which comes next, has the part `poses`."""
    video, size = generated.write_video(out / "pan.mp4", frames, *bench.options.frame), f"{frames:,} frames"
    measure(bench, Feature("video facts", raw.read, ["info", video]), video, size)
    if bench.wants("video frames"):
        ours = bench.fastest(partial(extract_frames, video, out / "frames", lambda *_: None))
        bench.add_gap("video frames", size, ours, "decode", bench.fastest(partial(raw.decode, video)))


def measure_capture_scene(bench: Bench, photos: int, out: Path) -> None:
    def set_stage() -> None:
        shutil.rmtree(out / "shot", ignore_errors=True)
        bpy.ops.object.camera_add(location=(0, 0, 5))
        scene = bpy.context.scene
        scene.camera, scene.render.engine, scene.render.filepath = bpy.context.object, "CYCLES", f"{out}/shot/"
        scene.render.resolution_x = scene.render.resolution_y = SCENE_PHOTO_SIZE
        scene.cycles.samples, scene.cycles.use_denoising, scene.frame_end = 1, False, photos
        bpy.ops.mesh.primitive_monkey_add()

    options = {"photos": photos, "size": SCENE_PHOTO_SIZE, "then_import": False}
    shoot = partial(OURS.capture_scene, filepath=f"{out}/shot", **options)
    works = shoot, partial(bpy.ops.render.render, animation=True)
    ours, other = (operator_timing(bench, work, set_stage) for work in works)
    bench.add_gap("capture a scene, operator", f"{photos:,} photos", ours, "as many frames", other)


def interfaces(bench: Bench) -> None:
    with addon(bench), tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_ply(ball := folder / "ball.ply", generated.shell(REFINED_SPLATS))
        # This starts the worker, builds the kernels and brings torch into the system's cache, which no row pays for.
        tiny = generated.write_capture(folder / "tiny", 4, 64, 48)
        OURS.train(filepath=str(tiny), preset="draft", steps=1, device=bench.options.device)
        for label, modules in ("start Python", ()), ("start Python, import torch", TORCH):
            alone = bench.fastest(partial(run, floor_command(raw.nothing, folder, *modules)))
            bench.results.add("not ours", label, **vars(alone))
        measure(bench, Feature("doctor", raw.nothing, ["doctor"], imports=TORCH), folder, "")
        for splats in generated.scenes(bench.options):
            write_ply(ply := folder / "scene.ply", splats)
            for feature in splat_features(bench, ply, len(splats), folder):
                measure(bench, feature, ply, f"{len(splats):,} splats")
        for photos in bench.options.photos:
            out = Path(tempfile.mkdtemp(dir=folder))
            capture = generated.write_capture(out / "capture", photos, *bench.options.frame)
            for feature in capture_features(bench, capture, ball, out):
                measure(bench, feature, capture, f"{photos:,} photos")
            if bench.wants("video frames") or bench.wants("video facts, command"):
                measure_video(bench, FRAMES_A_PHOTO * photos, out)
            if bench.wants("capture a scene, operator"):
                measure_capture_scene(bench, photos, out)
