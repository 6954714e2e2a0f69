"""The time of each editing operator, beside a floor: one copy of the point cloud's bytes into new memory."""

from functools import partial

import bpy
import numpy as np

from splatsmith.addon.blender.pointcloud import to_object
from splatsmith.addon.splats import Splats

from .bench import Bench
from .clock import Step
from .generated import scenes
from .in_blender import OURS, addon, clicked, operator_timing

FLOATS_A_SPLAT = 60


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
    "Remove Crop": (crop_to_half, clicked(OURS.remove_crop)),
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


def set_stage(splats: Splats) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    object = to_object(splats, "Splats")
    bpy.context.scene.collection.objects.link(object)
    object.select_set(True)
    bpy.context.view_layer.objects.active = object


def editing(bench: Bench) -> None:
    with addon(bench):
        for splats in scenes(bench.options):
            floor = bench.fastest(np.ones((len(splats), FLOATS_A_SPLAT), np.float32).copy)
            for name in filter(bench.wants, CASES):
                prepare, work = CASES[name]
                ours = operator_timing(bench, work, partial(set_stage, splats), prepare)
                bench.add_gap(name, f"{len(splats):,} splats", ours, "a copy", floor)
