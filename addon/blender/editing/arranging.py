"""Apply Transform and Join. Blender's own operators move the positions, and the rest is made to follow."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...errors import InputError
from ...splats.progress import counted, stage
from .. import attributes, objects
from ..drawing import drawn_by_blender
from ..pointcloud import ANTIALIASED, is_splat, set_drawn_by_blender
from . import capture_link, crops, values, watch
from .operator import SplatEdit, editable, leave_edit_mode, own_cloud


class SPLATSMITH_OT_apply_transform(SplatEdit):
    """Move the selected splats' transforms into their data, sizes, rotations and colors included"""

    bl_idname = "splatsmith.apply_transform"
    bl_label = "Apply Transform"

    location: bpy.props.BoolProperty(name="Location", default=True)
    rotation: bpy.props.BoolProperty(name="Rotation", default=True)
    scale: bpy.props.BoolProperty(name="Scale", default=True)

    def edit(self, context: bpy.types.Context, object: bpy.types.Object) -> str:
        chosen = [_solid(each) for each in _selected(context) or [object]]
        leave_edit_mode(context)
        with watch.paused():
            for each in counted(chosen):
                self._apply(context, each)
        return f"Applied the transform of {', '.join(each.name for each in chosen)}"

    def _apply(self, context: bpy.types.Context, object: bpy.types.Object) -> None:
        cloud, before = own_cloud(object), capture_link.local_matrix(object)
        children = [(each, each.matrix_parent_inverse.copy(), each.matrix_basis.copy()) for each in object.children]
        with _only(context, [object]):
            bpy.ops.object.transform_apply(location=self.location, rotation=self.rotation, scale=self.scale)
        matrix = np.linalg.solve(capture_link.local_matrix(object), before).astype(np.float64)
        values.carry(cloud, matrix)
        capture_link.note_applied(cloud, matrix)
        # Blender keeps children in place by changing their own values, which would undo a crop's keyframes and shear.
        for child, inverse, basis in children:
            child.matrix_parent_inverse, child.matrix_basis = Matrix(matrix.tolist()) @ inverse, basis


class SPLATSMITH_OT_join(SplatEdit):
    """Join the selected splats into the active one, as they stand"""

    bl_idname = "splatsmith.join"
    bl_label = "Join"

    def edit(self, context: bpy.types.Context, object: bpy.types.Object) -> str:
        others = [editable(each) for each in _selected(context) if each != object]
        if not others:
            raise InputError("Select two or more splats to join")
        for other in others:
            if any(modifier.show_viewport for modifier in other.modifiers):
                raise InputError(f"{other.name}: apply or remove its crops and modifiers first, as joining drops them")
        self._warn(_solid(object), others)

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

    def _warn(self, object: bpy.types.Object, others: list[bpy.types.Object]) -> None:
        if crops.live_crops(object):
            self.report({"WARNING"}, f"The crop of {object.name} now acts on all the splats")
        for other in others:
            if bool(other.data.get(ANTIALIASED)) != bool(object.data.get(ANTIALIASED)):
                self.report({"WARNING"}, f"{other.name} takes the antialiasing of {object.name}, which shows from afar")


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


register, unregister = bpy.utils.register_classes_factory([SPLATSMITH_OT_apply_transform, SPLATSMITH_OT_join])
