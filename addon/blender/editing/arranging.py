"""Apply Transform and Join. Blender's own operators move the positions, and the rest is made to follow."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...errors import InputError
from ...formats.values import Note
from ...splats.progress import counted, stage
from .. import attributes, objects
from ..pointcloud import set_drawn_by_blender
from ..schema import ANTIALIASED, drawn_by_blender, is_splat
from . import capture_link, crops, values, watch
from .target import editable, leave_edit_mode, own_cloud


def apply_transform(context: bpy.types.Context, object: bpy.types.Object, **parts: bool) -> str:
    """`parts` are the arguments of Blender's operator."""
    chosen = [_solid(each) for each in _selected(context) or [object]]
    leave_edit_mode(context)
    with watch.paused():
        for each in counted(chosen):
            _apply(context, each, parts)
    return f"Applied the transform of {', '.join(each.name for each in chosen)}"


def _apply(context: bpy.types.Context, object: bpy.types.Object, parts: dict[str, bool]) -> None:
    cloud, before = own_cloud(object), capture_link.local_matrix(object)
    children = [(each, each.matrix_parent_inverse.copy(), each.matrix_basis.copy()) for each in object.children]
    with _only(context, [object]):
        bpy.ops.object.transform_apply(**parts)
    matrix = np.linalg.solve(capture_link.local_matrix(object), before).astype(np.float64)
    values.carry(cloud, matrix)
    capture_link.note_applied(cloud, matrix)
    # Blender keeps children in place by changing their own values, which would undo a crop's keyframes and shear.
    for child, inverse, basis in children:
        child.matrix_parent_inverse, child.matrix_basis = Matrix(matrix.tolist()) @ inverse, basis


def join(context: bpy.types.Context, object: bpy.types.Object, warn: Note) -> str:
    others = [editable(each) for each in _selected(context) if each != object]
    if not others:
        raise InputError("Select two or more splats to join")
    for other in others:
        if any(modifier.show_viewport for modifier in other.modifiers):
            raise InputError(f"{other.name}: apply or remove its crops and modifiers first, as joining drops them")
    _warn(_solid(object), others, warn)

    object_from_world = np.linalg.inv(np.array(object.matrix_world, np.float64))
    leave_edit_mode(context)
    with watch.paused(), ExitStack() as lent:
        by_blender = drawn_by_blender(own_cloud(object))
        texts = attributes.texts([each.data for each in (object, *others)])
        with stage(0, 0.5):
            for other in counted(others):  # before the join, only their own rows have to be copied
                spare = lent.enter_context(_spare_data(other))
                values.carry(spare, object_from_world @ np.array(other.matrix_world))
        with _only(context, [object, *others]):
            bpy.ops.object.join()
        attributes.restore_texts(object.data, texts)
        set_drawn_by_blender(object.data, by_blender)
    objects.select_only(context, object)
    return f"{object.name} has {len(object.data.points):,} splats"


def _warn(object: bpy.types.Object, others: list[bpy.types.Object], warn: Note) -> None:
    if crops.live_crops(object):
        warn(f"The crop of {object.name} now acts on all the splats")
    for other in others:
        if bool(other.data.get(ANTIALIASED)) != bool(object.data.get(ANTIALIASED)):
            warn(f"{other.name} takes the antialiasing of {object.name}, which shows from afar")


def _selected(context: bpy.types.Context) -> list[bpy.types.Object]:
    return list(filter(is_splat, context.view_layer.objects.selected))


def _solid(object: bpy.types.Object) -> bpy.types.Object:
    if not editable(object).matrix_world.determinant():
        raise InputError(f"{object.name}: has a scale of zero")
    return object


@contextmanager
def _spare_data(object: bpy.types.Object) -> Iterator[bpy.types.PointCloud]:
    """Lends it a copy of its data. The original may have other users, and the object may live on in another scene."""
    original = object.data
    object.data = spare = original.copy()
    try:
        yield spare
    finally:
        spare.user_remap(original)
        bpy.data.pointclouds.remove(spare)


def _only(context: bpy.types.Context, chosen: list[bpy.types.Object]) -> Any:
    """A context in which just these are selected, and the first is active."""
    return context.temp_override(object=chosen[0], active_object=chosen[0], selected_editable_objects=chosen)
