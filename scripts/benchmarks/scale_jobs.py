"""One job of scale.py, in the current folder: `scale_jobs.py JOB SIZE`."""

import io
import math
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import bpy
import numpy as np
from PIL import Image

import splatsmith
from splatsmith.addon.blender import widgets
from splatsmith.addon.blender.panels import Sidebar
from splatsmith.addon.formats.ply import write_ply
from splatsmith.scripts.benchmarks import scale_splats as splats
from splatsmith.scripts.benchmarks.in_blender import OURS, clicked, in_viewport
from splatsmith.scripts.benchmarks.scale_steps import census, step
from splatsmith.tests import synthetic

FEW_SPLATS, FEW_PHOTOS, FEW_PIXELS, FEW_STEPS = 5000, 8, 64 * 48, 10


class Layout:
    """Takes whatever a panel draws, since Blender lays nothing out without a window."""

    def __getattr__(self, _name: str) -> Any:
        return lambda *_, **__: self

    def panel(self, _name: str) -> tuple[Any, None]:
        return self, None


def draw_sidebar() -> None:
    for panel in Sidebar.__subclasses__():
        if not hasattr(panel, "poll") or panel.poll(bpy.context):
            type("StandIn", (), {**vars(panel), "layout": Layout()})().draw(bpy.context)


def write_capture(photos: int, pixels: int) -> str:
    """A COLMAP model with a distorting lens. Its photos are all alike, which changes nothing in what they cost."""
    size = round(math.sqrt(pixels * 4 / 3)), round(math.sqrt(pixels * 3 / 4))
    folder, cameras = Path("capture").absolute(), synthetic.orbit(photos, size)
    grain = np.random.default_rng(0).integers(256, size=(1 + size[1] // 8, 1 + size[0] // 8, 3), dtype=np.uint8)
    Image.fromarray(grain).resize(size, Image.Resampling.BILINEAR).save(jpeg := io.BytesIO(), "JPEG", quality=90)
    frames = [(f"{number:05}.jpg", camera) for number, camera in enumerate(cameras)]
    synthetic.write_colmap(folder / "sparse/0", frames, *synthetic.seed_points(cameras, 1000), radial=0.02)
    (folder / "images").mkdir()
    for name, _ in frames:
        (folder / "images" / name).write_bytes(jpeg.getvalue())
    return str(folder)


def train(photos: int, pixels: int, steps: int) -> None:
    capture = write_capture(photos, pixels)
    with step("Import Capture", blocks_interface=False):
        OURS.import_capture(filepath=capture)
    with step("Train", blocks_interface=False):
        OURS.train(preset="draft", steps=steps, max_splats=FEW_SPLATS)


def many_photos(count: int) -> None:
    train(count, FEW_PIXELS, steps=count)
    with in_viewport(), patch.object(widgets, "paragraph"):  # it wraps to the width of a window
        draw_sidebar()
        with step("Sidebar, 10 redraws"):
            for _ in range(10):
                draw_sidebar()
    for operator in OURS.remove_floaters, OURS.look_through, OURS.flip, OURS.orbit, OURS.fly_through:
        with step(operator.get_rna_type().name):
            clicked(operator)()


def frames(method: str, count: int) -> None:
    scene = splats.set_shot(method, FEW_SPLATS)
    scene.frame_end, scene.render.filepath = count, f"{Path('frames').absolute()}/"
    OURS.crop()  # as it moves, each frame has new splats to upload
    bpy.context.selected_objects[0].driver_add("location", 0).driver.expression = "sin(frame) / 2 + 1"
    with step(f"Animation, {method}", blocks_interface=False) as held:
        sampled = count // 2, count
        bpy.app.handlers.render_write.append(lambda *_: scene.frame_current in sampled and held.append(census()))
        bpy.ops.render.render(animation=True)


def rounds(count: int) -> None:
    """A day's work in one Blender, with one worker. Each round leaves the file as empty as it found it."""
    capture, ply = write_capture(FEW_PHOTOS, FEW_PIXELS), Path("ball.ply").absolute()
    write_ply(ply, splats.ball(4 * FEW_SPLATS))
    screen = splats.new_screen()
    edits = [
        clicked(OURS.import_splats, filepath=str(ply)),
        clicked(OURS.adjust_color, exposure=1),
        bpy.ops.ed.undo,
        clicked(OURS.apply_transform),
        clicked(OURS.crop),
        clicked(OURS.apply_crop),
        clicked(OURS.train, filepath=capture, preset="draft", steps=FEW_STEPS),
    ]
    bpy.ops.ed.undo_push()
    with step("Import, edit, undo, train, delete", blocks_interface=False) as held:
        for number in range(1, count + 1):
            for edit in edits:
                edit()
                if edit in (edits[0], edits[-1]):
                    splats.redraw(screen)
            bpy.data.batch_remove([*bpy.data.objects, *bpy.data.collections])
            bpy.data.orphans_purge(do_recursive=True)
            splats.redraw(screen)
            if number in (count // 2, count):
                held.append(census())


JOBS: dict[str, Callable[[int], None]] = {
    "import": splats.import_ply,
    "viewport": splats.draw,
    "gpu": partial(splats.render_still, "gpu"),
    "kernels": partial(splats.render_still, "kernels"),
    "crop": partial(splats.edit, ["Apply Crop"]),
    "transform": partial(splats.edit, ["Apply Transform"]),
    "delete": partial(splats.edit, ["Delete half"]),
    "floaters": partial(splats.edit, ["Remove Floaters"]),
    "reduce": partial(splats.edit, ["Reduce to half"]),
    "save": splats.save,
    **{suffix: partial(splats.export, suffix) for suffix in ("ply", "spz", "sog")},
    "photos": many_photos,
    "pixels": partial(train, FEW_PHOTOS, steps=FEW_STEPS),
    "gpu_frames": partial(frames, "gpu"),
    "kernel_frames": partial(frames, "kernels"),
    "rounds": rounds,
}

if __name__ == "__main__":
    bpy.ops.wm.read_factory_settings(use_empty=True)
    splatsmith.register()
    try:
        JOBS[sys.argv[1]](int(sys.argv[2]))
    finally:
        splatsmith.unregister()
