"""Lends splats to Cycles as Blender 5.3's own, for every ray but the camera's."""

import bpy

from ..schema import drawn_by_blender, is_splat
from . import loans, settings
from .twins import TEMPORARY

MODIFIER = "Splatsmith Reflections"
AVAILABLE = hasattr(bpy.types, "GeometryNodePointsSetType")


def is_lent(object: bpy.types.Object) -> bool:
    """Whether it is hidden from the camera only so that Cycles leaves that to us."""
    return any(loan["name"] == "visible_camera" and loan["value"] for loan in object.get(loans.LOANS, {}).values())


def lend(scene: bpy.types.Scene) -> None:
    if not (AVAILABLE and scene.render.engine == "CYCLES" and settings.of(scene).reflections):
        return
    objects = [each for each in bpy.data.objects if is_splat(each) and not drawn_by_blender(each.data)]
    tree = _retyping_tree()
    for object, users in bpy.data.user_map(subset=objects).items():
        # A copy that nodes make of it would have the new type too, and be seen by the camera.
        feeds_nodes = any(_may_copy(user, object) for user in users)
        if object.is_editable and not feeds_nodes and MODIFIER not in object.modifiers:
            modifier = object.modifiers.new(MODIFIER, "NODES")
            modifier.show_viewport, modifier.node_group = False, tree
            loans.borrow(object, "visible_camera", False)


def take_back() -> None:
    for object in bpy.data.objects:
        if modifier := object.modifiers.get(MODIFIER):
            object.modifiers.remove(modifier)


def _may_copy(user: bpy.types.ID, object: bpy.types.Object) -> bool:
    if isinstance(user, bpy.types.Object):
        return user != object and any(modifier.type == "NODES" for modifier in user.modifiers)
    return isinstance(user, bpy.types.GeometryNodeTree)


def _retyping_tree() -> bpy.types.NodeTree:
    tree = bpy.data.node_groups.new(f".{MODIFIER}", "GeometryNodeTree")
    tree[TEMPORARY] = True
    for side in "INPUT", "OUTPUT":
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    source, retype, output = map(tree.nodes.new, ("NodeGroupInput", "GeometryNodePointsSetType", "NodeGroupOutput"))
    retype.inputs["Type"].default_value = "3D Gaussian Splat"
    tree.links.new(source.outputs[0], retype.inputs[0])
    tree.links.new(retype.outputs[0], output.inputs[0])
    return tree
