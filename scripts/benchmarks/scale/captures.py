"""The jobs that train."""

import math
from pathlib import Path
from typing import Any
from unittest.mock import patch

import bpy

from splatsmith.addon.blender import widgets
from splatsmith.addon.blender.panels import Sidebar
from splatsmith.addon.formats.ply import write_ply
from splatsmith.tests.blender.offscreen import in_viewport

from .. import generated
from ..in_blender import OURS, clicked
from . import splats
from .splats import FEW_SPLATS
from .steps import census, step

FEW_PHOTOS, FEW_PIXELS, FEW_STEPS, FEW_POINTS = 8, 64 * 48, 10, 1000
USUAL_PIXELS = 1600 * 1200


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
    width, height = round(math.sqrt(pixels * 4 / 3)), round(math.sqrt(pixels * 3 / 4))
    return str(generated.write_capture(Path("capture").absolute(), photos, width, height, FEW_POINTS))


def train(kind: str, photos: int, pixels: int, steps: int) -> None:
    capture = write_capture(photos, pixels)
    with step(f"Import Capture, {kind}", blocks_interface=False):
        OURS.import_capture(filepath=capture)
    with step(f"Train, {kind}", blocks_interface=False):
        OURS.train(preset="draft", steps=steps, max_splats=FEW_SPLATS)


def many_photos(count: int) -> None:
    train("tiny photos", count, FEW_PIXELS, steps=count)
    with in_viewport(), patch.object(widgets, "paragraph"):  # it wraps to the width of a window
        draw_sidebar()
        with step("Sidebar, 10 redraws"):
            for _ in range(10):
                draw_sidebar()
    for operator in OURS.remove_floaters, OURS.look_through, OURS.flip, OURS.orbit, OURS.fly_through:
        with step(operator.get_rna_type().name):
            clicked(operator)()


def many_full_photos(count: int) -> None:
    """Of ten times as many, only a part fits in memory at a time."""
    train("full photos", count, USUAL_PIXELS, steps=count)


def large_photos(pixels: int) -> None:
    train("large photos", FEW_PHOTOS, pixels, FEW_STEPS)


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
