"""Remove Floaters, Adjust Color, Reduce and Lower SH Degree. Each returns the text to report."""

from dataclasses import replace

import bpy
import numpy as np

from ...errors import InputError
from ...splats import Camera, Doubles, Splats
from ...splats.colour import graded
from ...splats.floaters import find_floaters
from ...splats.progress import stage
from ...splats.reduction import reduction
from ...splats.transform import transformed
from .. import attributes
from ..pointcloud import from_pointcloud
from ..schema import sh_degree
from . import values
from .capture_link import capture_from_object, photo_cameras
from .target import editable


def remove_floaters(object: bpy.types.Object, strength: float) -> str:
    cloud = editable(object.data)
    with stage(0, 0.1):
        splats, cameras, _ = _among_cameras(object, bands=False)
    with stage(0.1, 0.8):
        floaters = find_floaters(splats, cameras, strength)
    del splats
    if floaters.any():
        with stage(0.8, 1):
            attributes.keep(cloud, np.flatnonzero(~floaters))
    judge = f"{len(cameras):,} cameras" if cameras else "their neighbors"
    return f"Deleted {floaters.sum():,} of {len(floaters):,} splats, judged by {judge}"


def reduce(object: bpy.types.Object, most: int) -> str:
    if most < 1:
        raise InputError(f"The number of splats to keep must be at least 1, not {most:,}")
    cloud = editable(object.data)
    if (count := len(cloud.points)) > most:
        with stage(0, 0.05):
            splats, cameras, matrix = _among_cameras(object, bands=True)
        with stage(0.05, 0.9):
            rows, kept = reduction(splats, most, cameras)
        del splats
        with stage(0.9, 1):
            attributes.keep(cloud, rows)
            values.write_splats(cloud, transformed(kept, np.linalg.inv(matrix)))
    return f"Kept {len(cloud.points):,} of {count:,} splats"


def lower_sh_degree(object: bpy.types.Object, degree: int) -> str:
    values.lower_sh_degree(editable(object.data), degree)
    return f"The SH degree is {sh_degree(object.data)}"


def adjust_colour(object: bpy.types.Object, exposure: float, temperature: float, tint: float, saturation: float) -> str:
    cloud = editable(object.data)
    rows = values.selected_rows(cloud) if object.mode == "EDIT" else values.ALL
    if not (count := len(cloud.points) if isinstance(rows, slice) else len(rows)):
        raise InputError(f"{object.name}: no splats are selected")
    values.recolour(cloud, lambda splats: graded(splats, exposure, temperature, tint, saturation), rows)
    return f"Adjusted {count:,} splats"


def _among_cameras(object: bpy.types.Object, bands: bool) -> tuple[Splats, list[Camera], Doubles]:
    """Its stored splats, moved to where its capture's cameras see them; those cameras; and that move."""
    splats, matrix = replace(from_pointcloud(object.data, bands), origin=np.zeros(3)), capture_from_object(object)
    if matrix is None or not np.linalg.det(matrix) or not (cameras := photo_cameras(object)):
        return splats, [], np.eye(4)
    # The cameras take the shift, which may be too large for float32.
    linear = np.eye(4)
    linear[:3, :3] = matrix[:3, :3]
    return transformed(splats, linear), [camera.relative_to(matrix[:3, 3]) for camera in cameras], linear
