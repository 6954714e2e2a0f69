"""Splats to and from point clouds."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..errors import InputError
from ..splats import Doubles, Floats, Splats
from ..splats.blocks import copy_rows
from ..splats.harmonics import by_term
from ..splats.progress import counted, stage
from . import attributes
from .schema import (
    ANTIALIASED,
    BASE,
    DISPLAY_TYPE,
    FORMAT_VERSION,
    HARMONIC,
    ORIGIN,
    REQUIRED,
    UP,
    VERSION,
    holds_splats,
    is_splat,
    sh_degree,
)


def to_object(splats: Splats, name: str) -> bpy.types.Object:
    """A new, unlinked splat object."""
    object = bpy.data.objects.new(name, to_pointcloud(splats, name))
    object.display_type = DISPLAY_TYPE
    return object


def to_pointcloud(splats: Splats, name: str) -> bpy.types.PointCloud:
    cloud = bpy.data.pointclouds.new(name)
    cloud.resize(len(splats))
    write_attribute(cloud, "position", "FLOAT_VECTOR", splats.positions)
    hide_spheres(cloud)
    base = np.empty((len(splats), 4), np.float32)
    copy_rows(base[:, :3], splats.harmonics[:, 0])
    base[:, 3] = splats.opacities
    with stage(0.1, 0.25):
        for attribute, values in counted([("scale", splats.scales), ("rotation", splats.rotations), (BASE, base)]):
            write_attribute(cloud, attribute, REQUIRED[attribute], values)
    with stage(0.25, 1):
        for band in counted(range(1, splats.sh_degree + 1)):  # all at once would need as much memory again
            with stage(0, 0.3):
                terms = by_term(splats.harmonics[:, band**2 : (band + 1) ** 2])
            with stage(0.3, 1):
                for term, values in enumerate(counted(terms), start=band**2):
                    write_attribute(cloud, HARMONIC.format(term - 1), "FLOAT_VECTOR", values)
    cloud[VERSION] = FORMAT_VERSION
    cloud[ORIGIN] = splats.origin.tolist()
    cloud[ANTIALIASED] = splats.antialiased
    if splats.up is not None:
        cloud[UP] = splats.up.tolist()
    return cloud


def hide_spheres(cloud: bpy.types.PointCloud) -> None:
    """Or Blender draws its own points over our splats."""
    write_attribute(cloud, "radius", "FLOAT", np.zeros(len(cloud.points), np.float32))


def set_drawn_by_blender(cloud: bpy.types.PointCloud, by_blender: bool) -> None:
    if hasattr(cloud, "type"):  # from Blender 5.3 on
        cloud.type = "GAUSSIAN_SPLAT" if by_blender else "POINTS"
    if by_blender:
        attributes.remove(cloud, "radius")  # as Blender's importer leaves it
    else:
        hide_spheres(cloud)


def from_pointcloud(cloud: bpy.types.PointCloud, bands: bool = True) -> Splats:
    """The splats of an original or evaluated point cloud, in its object's frame.

    Without the higher `bands` they are a quarter of the size.
    """
    if cloud.get(VERSION, FORMAT_VERSION) > FORMAT_VERSION:
        raise InputError(f"{cloud.name}: was saved by a newer Splatsmith")
    if not holds_splats(cloud):
        raise InputError(f"{cloud.name}: is a plain point cloud, without the attributes of splats")
    base = attributes.read(cloud, BASE)
    harmonics = np.empty((len(base), (sh_degree(cloud) + 1) ** 2 if bands else 1, 3), np.float32)
    harmonics[:, 0] = base[:, :3]
    spare = np.empty((len(base), 3), np.float32)
    for term in counted(range(1, harmonics.shape[1])):
        copy_rows(harmonics[:, term], attributes.read(cloud, HARMONIC.format(term - 1), spare))
    return Splats(
        positions=attributes.read(cloud, "position"),
        scales=attributes.read(cloud, "scale"),
        rotations=attributes.read(cloud, "rotation"),
        opacities=base[:, 3].copy(),
        harmonics=harmonics,
        **stored_fields(cloud),
    )


def from_evaluated(cloud: bpy.types.PointCloud, source: bpy.types.Object) -> Splats:
    """The splats of an evaluated point cloud, with the stored fields of the original object that it came from."""
    splats = from_pointcloud(cloud)
    return replace(splats, **stored_fields(source.data)) if is_splat(source) else splats


def stored_fields(cloud: bpy.types.PointCloud) -> dict[str, Any]:
    """The fields of Splats that are custom properties. A cloud that Geometry Nodes made may have lost them."""
    return {
        "origin": np.array(cloud.get(ORIGIN, (0, 0, 0)), np.float64),
        "antialiased": bool(cloud.get(ANTIALIASED, False)),
        "up": np.array(cloud[UP], np.float64) if UP in cloud else None,
    }


def write_attribute(cloud: bpy.types.PointCloud, name: str, kind: str, values: Floats | Doubles) -> None:
    if name not in cloud.attributes:
        cloud.attributes.new(name, kind, "POINT")
    attributes.write(cloud, name, values)
