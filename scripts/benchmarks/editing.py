"""The time of each editing operator, beside a floor: one copy of the point cloud's bytes into new memory.

Run it with a Python that has bpy. A figure is the operator from its call until the scene has been evaluated again, with
its undo step, on splats of degree 3. Drawing them again is not included.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import bpy
import numpy as np

import splatsmith
from splatsmith.addon.blender.pointcloud import to_object
from splatsmith.addon.formats.ply import read_ply
from splatsmith.addon.splats import Splats
from splatsmith.scripts.benchmarks.viewport import normalised, shell

FLOATS_A_SPLAT = 60
OURS = bpy.ops.splatsmith

type Step = Callable[[], object]


def clicked(operator: Callable[..., object], **properties: object) -> Step:
    return partial(operator, "EXEC_DEFAULT", True, **properties)


def turn() -> None:
    bpy.context.object.rotation_euler = 1, 2, 3


def stretch() -> None:
    turn()
    bpy.context.object.scale = 1, -2, 3


def duplicate() -> None:
    bpy.ops.object.duplicate()
    turn()
    bpy.ops.object.select_all(action="SELECT")


def crop_to_half() -> None:
    OURS.crop()
    move_the_crop()


def crop_to_mesh() -> None:
    splat = bpy.context.object
    bpy.ops.mesh.primitive_uv_sphere_add(radius=1.5)
    splat.select_set(True)
    OURS.crop()


def move_the_crop() -> None:
    bpy.context.selected_objects[0].location.x += 1


def select_half() -> None:
    OURS.select_by_opacity(maximum=0.5)


# What comes first, and what is timed.
CASES: dict[str, tuple[Step | None, Step]] = {
    "Crop": (None, clicked(OURS.crop)),
    "Move a crop box": (OURS.crop, move_the_crop),
    "Move a crop mesh": (crop_to_mesh, move_the_crop),
    "Apply Crop": (crop_to_half, clicked(OURS.apply_crop)),
    "Select by Opacity": (None, clicked(OURS.select_by_opacity)),
    "Select by Size": (None, clicked(OURS.select_by_size)),
    "Select by Color": (None, clicked(OURS.select_by_color)),
    "Delete half": (select_half, clicked(OURS.delete)),
    "Separate half": (select_half, clicked(OURS.separate)),
    "Join as many again": (duplicate, clicked(OURS.join)),
    "Apply Transform": (turn, clicked(OURS.apply_transform)),
    "Apply Transform, uneven": (stretch, clicked(OURS.apply_transform)),
    "Blender's Apply Transform": (turn, clicked(bpy.ops.object.transform_apply)),
    "Adjust Color": (None, clicked(OURS.adjust_color, exposure=1, saturation=0.5)),
    "Lower SH Degree": (None, clicked(OURS.lower_sh_degree, degree=1)),
    "Remove Floaters": (None, clicked(OURS.remove_floaters)),
    "Reduce to half": (None, clicked(OURS.reduce)),
}


def seconds(work: Step, clock: Callable[[], float]) -> float:
    bpy.context.view_layer.update()
    start = clock()
    work()
    bpy.context.view_layer.update()
    return clock() - start


def set_stage(splats: Splats) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    object = to_object(splats, "Splats")
    bpy.context.scene.collection.objects.link(object)
    object.select_set(True)
    bpy.context.view_layer.objects.active = object


def measure(splats: Splats, names: list[str], clock: Callable[[], float]) -> list[str]:
    """A column of the table."""
    block = np.ones((len(splats), FLOATS_A_SPLAT), np.float32)
    floor = min(seconds(block.copy, clock) for _ in range(3))
    cells = [f"{len(splats):,} splats", "---", f"{floor:.3f} s"]
    for prepare, work in map(CASES.__getitem__, names):
        set_stage(splats)
        if prepare:
            prepare()
        bpy.ops.ed.undo_push()
        taken = seconds(work, clock)
        cells.append(f"{taken:.3f} s, {taken / max(floor, 1e-9):.1f}x")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=int, nargs="+", default=[300_000, 3_000_000])
    parser.add_argument("--ply", type=Path, help="a scene to edit, in place of the generated ones")
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES), metavar="NAME", help="rows to time")
    parser.add_argument("--cpu-time", action="store_true", help="count all threads' time, as on a busy machine")
    arguments = parser.parse_args()

    bpy.ops.wm.read_factory_settings(use_empty=True)
    splatsmith.register()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    scenes = [normalised(read_ply(arguments.ply))] if arguments.ply else map(shell, arguments.counts)
    columns = [measure(splats, arguments.only, clock) for splats in scenes]
    splatsmith.unregister()
    print(f"\nBlender {bpy.app.version_string}\n")
    for row in zip(["Operator", "---", "Floor: a copy", *arguments.only], *columns, strict=True):
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
