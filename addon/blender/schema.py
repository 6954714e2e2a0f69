"""What makes a point cloud hold splats: the attributes that Blender 5.3 uses for its own, and our custom properties."""

import itertools
import math

import bpy

FORMAT_VERSION = 1
# Blender takes longer over points of no size than we do over the splats, and only this display leaves them out.
DISPLAY_TYPE = "BOUNDS"

# Custom properties of the point cloud.
VERSION = "splatsmith_version"
ORIGIN = "splatsmith_origin"
ANTIALIASED = "splatsmith_antialiased"
UP = "splatsmith_up"

BASE = "radiance:base"  # the constant term of the harmonics, then opacity
HARMONIC = "radiance:sh_{}"  # the other terms, from 0
REQUIRED = {"position": "FLOAT_VECTOR", "scale": "FLOAT_VECTOR", "rotation": "QUATERNION", BASE: "FLOAT4"}


def holds_splats(cloud: bpy.types.PointCloud) -> bool:
    return all(_has(cloud, name, kind) for name, kind in REQUIRED.items())


def is_splat(object: bpy.types.Object | None) -> bool:
    """Whether the object holds splats, ours or Blender's."""
    return object is not None and object.type == "POINTCLOUD" and holds_splats(object.data)


def drawn_by_blender(cloud: bpy.types.PointCloud) -> bool:
    return getattr(cloud, "type", None) == "GAUSSIAN_SPLAT"  # from Blender 5.3 on


def harmonic_names(cloud: bpy.types.PointCloud) -> list[str]:
    """Of the terms after the constant one."""
    names = map(HARMONIC.format, itertools.count())
    return list(itertools.takewhile(lambda name: _has(cloud, name, "FLOAT_VECTOR"), names))


def sh_degree(cloud: bpy.types.PointCloud) -> int:
    """Only whole bands count."""
    return math.isqrt(1 + len(harmonic_names(cloud))) - 1


def _has(cloud: bpy.types.PointCloud, name: str, kind: str) -> bool:
    attribute = cloud.attributes.get(name)
    return attribute is not None and attribute.data_type == kind
