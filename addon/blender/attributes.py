"""A point cloud's attributes of any type as arrays, and its selection."""

from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

SELECTION = ".selection"

# Each type's key for `foreach_get` and `foreach_set`, and the array item that Blender copies without converting.
LAYOUTS: dict[str, tuple[str, str]] = {
    "BOOLEAN": ("value", "?"),
    "INT8": ("value", "i1"),
    "INT": ("value", "i4"),
    "INT16_2D": ("value", "2i2"),
    "INT32_2D": ("value", "2i4"),
    "FLOAT": ("value", "f4"),
    "FLOAT2": ("vector", "2f4"),
    "FLOAT_VECTOR": ("vector", "3f4"),
    "FLOAT4": ("vector", "4f4"),
    "QUATERNION": ("value", "4f4"),
    "FLOAT4X4": ("value", "16f4"),
    "FLOAT_COLOR": ("color", "4f4"),
    "BYTE_COLOR": ("color_srgb", "4f4"),
}


def read(cloud: bpy.types.PointCloud, name: str) -> NDArray[Any]:
    attribute = cloud.attributes[name]
    if attribute.data_type == "STRING":
        return np.array([item.value for item in attribute.data], object)
    key, item = LAYOUTS[attribute.data_type]
    values = np.empty(len(attribute.data), item)
    attribute.data.foreach_get(key, values.ravel())
    return values


def write(cloud: bpy.types.PointCloud, name: str, values: NDArray[Any]) -> None:
    """Over an attribute that is there."""
    attribute = cloud.attributes[name]
    if attribute.data_type == "STRING":
        for item, value in zip(attribute.data, values, strict=True):
            item.value = value
    else:
        key, item = LAYOUTS[attribute.data_type]
        attribute.data.foreach_set(key, np.ascontiguousarray(values, np.dtype(item).base).ravel())
    cloud.update_tag()


def remove(cloud: bpy.types.PointCloud, name: str) -> None:
    if attribute := cloud.attributes.get(name):
        cloud.attributes.remove(attribute)
        cloud.update_tag()


def keep(cloud: bpy.types.PointCloud, rows: NDArray[np.intp]) -> None:
    """Deletes all other points, with their share of every attribute."""
    kept = {name: read(cloud, name).take(rows, axis=0) for name in cloud.attributes.keys()}  # noqa: SIM118
    cloud.resize(len(rows))
    for name, values in kept.items():
        write(cloud, name, values)


def selection(cloud: bpy.types.PointCloud) -> NDArray[np.bool_]:
    if SELECTION not in cloud.attributes:  # how Blender says that everything is selected
        return np.ones(len(cloud.points), bool)
    return read(cloud, SELECTION).astype(bool, copy=False)


def select(cloud: bpy.types.PointCloud, chosen: NDArray[np.bool_]) -> None:
    if SELECTION not in cloud.attributes:
        cloud.attributes.new(SELECTION, "BOOLEAN", "POINT")
    write(cloud, SELECTION, chosen)
