"""The jobs that only show, edit or store splats."""

import math
from pathlib import Path

import bpy
import gpu
import numpy as np

from splatsmith.addon.blender.pointcloud import to_pointcloud
from splatsmith.addon.formats.ply import write_ply
from splatsmith.addon.splats import Splats
from splatsmith.tests.blender.offscreen import in_viewport

from .. import editing, render
from ..generated import shell
from ..in_blender import OURS, clicked
from ..viewport import Screen
from .steps import census, step

PICTURE = 64, 36  # small enough for a machine that draws in software
FEW_SPLATS = 5000
DISTINCT = 250_000  # splats; more repeat these in other places, as random numbers would take longer than most jobs


def ball(count: int) -> Splats:
    some = shell(min(count, DISTINCT))
    positions = np.resize(some.positions, (count, 3))
    positions += np.random.default_rng(0).standard_normal((count, 3), np.float32) / 50
    rest = some.scales * math.sqrt(len(some) / count), some.rotations, some.opacities, some.harmonics
    return Splats(positions, *(np.resize(values, (count, *values.shape[1:])) for values in rest))


def import_ply(count: int) -> None:
    write_ply(path := Path("ball.ply").absolute(), ball(count))
    with step("Import PLY"):
        clicked(OURS.import_splats, filepath=str(path))()


def new_screen() -> Screen:
    gpu.init()
    return Screen(*PICTURE)


def redraw(screen: Screen) -> None:
    bpy.context.view_layer.update()
    with in_viewport():
        screen.frame_seconds(0)


def draw(count: int) -> None:
    editing.set_stage(ball(count))
    screen = new_screen()
    with step("Viewport, first frame"):
        redraw(screen)


def set_shot(method: str, count: int) -> bpy.types.Scene:
    """A frame of other splats has compiled the shaders, or started the worker."""
    editing.set_stage(ball(FEW_SPLATS // 10))
    scene = render.set_stage(*PICTURE)
    scene.render.engine, scene.splatsmith_render.method = "SPLATSMITH", method
    bpy.ops.render.render()
    bpy.context.object.data = to_pointcloud(ball(count), "Splats")
    return scene


def render_still(method: str, count: int) -> None:
    set_shot(method, count)
    with step(f"Render, {method}", blocks_interface=False):
        bpy.ops.render.render()


def render_shot(method: str, frames: int) -> None:
    scene = set_shot(method, FEW_SPLATS)
    scene.frame_end, scene.render.filepath = frames, f"{Path('frames').absolute()}/"
    OURS.crop()  # as it moves, each frame has new splats to upload
    bpy.context.selected_objects[0].driver_add("location", 0).driver.expression = "sin(frame) / 2 + 1"
    with step(f"Animation, {method}", blocks_interface=False) as held:

        def count_halfway_and_last(*_: object) -> None:
            if scene.frame_current in (frames // 2, frames):
                held.append(census())

        bpy.app.handlers.render_write.append(count_halfway_and_last)
        bpy.ops.render.render(animation=True)


def edit(name: str, count: int) -> None:
    """A case of editing.py."""
    editing.set_stage(ball(count))
    prepare, work = editing.CASES[name]
    if prepare:
        prepare()
    bpy.ops.ed.undo_push()
    with step(name):
        work()


def save(count: int) -> None:
    editing.set_stage(ball(count))
    path = str(Path("ball.blend").absolute())
    with step("Save"):
        bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.read_homefile(use_empty=True)
    with step("Reopen"):
        bpy.ops.wm.open_mainfile(filepath=path)
    assert len(bpy.data.pointclouds[0].points) == count


def export(suffix: str, count: int) -> None:
    editing.set_stage(ball(count))
    with step(f"Export {suffix.upper()}"):
        OURS.export_splats(filepath=str(Path(f"ball.{suffix}").absolute()))
