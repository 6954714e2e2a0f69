"""Selecting splats by their values, and deleting or separating the selected."""

from collections.abc import Callable, Iterable

import bpy
import numpy as np

from ...errors import InputError
from ...splats import SH_CONSTANT, Floats
from ...splats.subsets import Mask
from .. import attributes, objects
from ..schema import BASE
from . import values, watch
from .target import editable, leave_edit_mode, own_cloud


def select(
    context: bpy.types.Context, object: bpy.types.Object, matches: Callable[[bpy.types.Object], Mask], mode: str
) -> str:
    cloud = editable(editable(object).data)
    if object.mode != "EDIT":
        if not object.visible_get():
            raise InputError(f"{object.name}: is hidden")
        objects.select_only(context, object)
        bpy.ops.object.mode_set(mode="EDIT")
    new, old = matches(object), attributes.selection(cloud)
    chosen = {"SET": new, "ADD": old | new, "SUB": old & ~new, "AND": old & new}[mode]
    attributes.select(cloud, chosen)
    return f"Selected {np.count_nonzero(chosen):,} of {len(chosen):,} splats"


def opacities_of(object: bpy.types.Object) -> Floats:
    return attributes.read(object.data, BASE)[:, 3]


def sizes_of(object: bpy.types.Object) -> Floats:
    x, y, z = np.abs(attributes.read(object.data, "scale")).T
    return np.asarray(np.maximum(np.maximum(x, y), z) * abs(object.matrix_world.determinant()) ** (1 / 3))


def least_of_largest(sizes: Floats, percent: float) -> float:
    return float(np.nanpercentile(sizes, 100 - percent))


def by_colour(object: bpy.types.Object, colour: Iterable[float], tolerance: float) -> Mask:
    channels = zip(attributes.read(object.data, BASE).T, colour, strict=False)
    near = [np.abs((0.5 + SH_CONSTANT * terms).clip(0, 1) - wanted) <= tolerance for terms, wanted in channels]
    return np.asarray(np.logical_and.reduce(near))


def delete(context: bpy.types.Context) -> str:
    clouds = {object.data for object in context.objects_in_mode}
    before = [(cloud, attributes.selection(cloud), attributes.texts([cloud])) for cloud in clouds]
    bpy.ops.pointcloud.delete()
    for cloud, selected, texts in before:
        attributes.restore_texts(cloud, texts, ~selected)
    return f"Deleted {sum(np.count_nonzero(selected) for _, selected, _ in before):,} splats"


def separate(context: bpy.types.Context, object: bpy.types.Object) -> str:
    if not (selected := attributes.selection(object.data)).any():
        raise InputError(f"{object.name}: no splats are selected")
    with watch.paused():
        leave_edit_mode(context)
        cloud, texts, earlier = own_cloud(object), attributes.texts([object.data]), set(bpy.data.objects)
        objects.select_only(context, object)
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.pointcloud.separate()
        leave_edit_mode(context)
        (piece,) = set(bpy.data.objects) - earlier
        values.copy_properties(cloud, piece.data)
        attributes.restore_texts(cloud, texts, ~selected)
        attributes.restore_texts(piece.data, texts, selected)
    objects.select_only(context, piece)
    return f"Moved {len(piece.data.points):,} splats to {piece.name}"
