"""An object's place and box, in float64."""

import bpy
import numpy as np

from ..splats import Doubles


def corners(object: bpy.types.Object) -> Doubles:
    """Of its box, in its own frame, as homogeneous columns (4, 8)."""
    return np.vstack([np.transpose(object.bound_box), np.ones(8)])


def world_matrix(object: bpy.types.Object) -> Doubles:
    """Blender's own is rounded to float32 at every parent, and is out of date while the object is disabled."""
    parent = object.parent
    if object.constraints or (parent and (object.parent_type != "OBJECT" or parent.type == "CURVE")):
        return np.array(object.matrix_world, np.float64)
    basis = np.array(object.matrix_basis, np.float64)
    return world_matrix(parent) @ np.array(object.matrix_parent_inverse, np.float64) @ basis if parent else basis
