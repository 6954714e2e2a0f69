"""The meshes that hide splats."""

from dataclasses import dataclass, field

import bpy
import numpy as np
from numpy.typing import NDArray

from ...splats import Doubles, Floats
from ..drawing import View
from ..matrices import corners


@dataclass(frozen=True, eq=False)
class Holdout:
    """One mesh, in every place where it is shown."""

    vertices: Floats  # (n, 3)
    triangles: NDArray[np.int32]  # (m, 3)
    bounds: Doubles  # (4, 8): the corners of its box, as homogeneous columns
    world_from_object: list[Doubles] = field(default_factory=list)

    def places_in(self, view: View) -> Doubles:
        """The matrices (instances, 4, 4) under which the view may show it."""
        matrices: Doubles = np.array(self.world_from_object)
        return matrices.compress(view.may_show(matrices @ self.bounds), axis=0)


def find(depsgraph: bpy.types.Depsgraph) -> list[Holdout]:
    """Curves, text and metaballs are among them, since the depsgraph also lists the meshes that they become."""
    found: dict[int, Holdout] = {}
    layer = depsgraph.view_layer
    for instance in depsgraph.object_instances:
        object = instance.object
        if object.type == "MESH" and instance.show_self and _hides_splats(object, instance.parent or object, layer):
            address = object.data.as_pointer()
            if address not in found:
                found[address] = _read(object)
            found[address].world_from_object.append(np.array(instance.matrix_world, np.float64))
    return [holdout for holdout in found.values() if len(holdout.triangles)]


def _hides_splats(object: bpy.types.Object, owner: bpy.types.Object, layer: bpy.types.ViewLayer) -> bool:
    if not (object.visible_camera and owner.visible_camera) or object.is_shadow_catcher or owner.is_shadow_catcher:
        return False
    if owner.original.indirect_only_get(view_layer=layer):
        return False
    return not object.material_slots or not all(_is_fog(slot.material) for slot in object.material_slots)


def _is_fog(material: bpy.types.Material | None) -> bool:
    output = material and material.node_tree and material.node_tree.get_output_node("ALL")
    return bool(output and output.inputs["Volume"].is_linked and not output.inputs["Surface"].is_linked)


def _read(object: bpy.types.Object) -> Holdout:
    mesh = object.data
    vertices = np.empty((len(mesh.vertices), 3), np.float32)
    triangles = np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.vertices.foreach_get("co", vertices.ravel())
    mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
    return Holdout(vertices, triangles, corners(object))
