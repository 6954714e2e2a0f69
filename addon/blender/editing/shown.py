"""The splats that an object shows."""

from dataclasses import replace

import bpy

from ...splats import Splats
from ..pointcloud import from_pointcloud, stored_fields


def shown_splats(object: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> Splats:
    """After its crops and other modifiers, in the object's own frame."""
    cloud = object.evaluated_get(depsgraph).data
    splats = from_pointcloud(cloud) if len(cloud.points) else Splats.unfilled(0, 0)  # no points, no attributes
    return replace(splats, **stored_fields(object.data))
