"""The splats that an object shows."""

import bpy

from ...splats import Splats
from ..pointcloud import from_evaluated


def shown_splats(object: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> Splats:
    """After its crops and other modifiers, in the object's own frame."""
    cloud = object.evaluated_get(depsgraph).data
    return from_evaluated(cloud, object) if len(cloud.points) else Splats.unfilled(0, 0)  # no points, no attributes
