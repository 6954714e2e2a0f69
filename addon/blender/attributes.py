"""A point cloud's attributes of any type as arrays, and its selection."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ..splats.progress import counted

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


def read(cloud: bpy.types.PointCloud, name: str, into: NDArray[Any] | None = None) -> NDArray[Any]:
    attribute = cloud.attributes[name]
    if attribute.data_type == "STRING":
        return np.array([item.value for item in attribute.data], object)
    key, item = LAYOUTS[attribute.data_type]
    values = np.empty(len(attribute.data), item) if into is None else into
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


def texts(clouds: Sequence[bpy.types.PointCloud]) -> dict[str, NDArray[Any]]:
    """The text attributes of clouds, end to end. Blender's Delete, Separate and Join drop them."""
    names = [{each.name for each in cloud.attributes if each.data_type == "STRING"} for cloud in clouds]
    return {
        name: np.concatenate(
            [
                read(cloud, name) if name in own else np.full(len(cloud.points), b"", object)
                for cloud, own in zip(clouds, names, strict=True)
            ]
        )
        for name in set().union(*names)
    }


def restore_texts(cloud: bpy.types.PointCloud, texts: dict[str, NDArray[Any]], rows: Any = slice(None)) -> None:
    for name, words in texts.items():
        if name not in cloud.attributes:
            cloud.attributes.new(name, "STRING", "POINT")
        write(cloud, name, words[rows])


def remove(cloud: bpy.types.PointCloud, name: str) -> None:
    if attribute := cloud.attributes.get(name):
        cloud.attributes.remove(attribute)
        cloud.update_tag()


def keep(cloud: bpy.types.PointCloud, rows: NDArray[np.intp]) -> None:
    """Deletes all other points, with their share of every attribute."""
    spare: dict[str, NDArray[Any]] = {}  # new memory costs more than copying does, so each type's is used again
    kept = {}
    for name, kind in counted([(each.name, each.data_type) for each in cloud.attributes]):
        spare[kind] = read(cloud, name, spare.get(kind))
        kept[name] = spare[kind].take(rows, axis=0)
    cloud.resize(len(rows))
    while kept:
        write(cloud, *kept.popitem())


def selection(cloud: bpy.types.PointCloud) -> NDArray[np.bool_]:
    if SELECTION not in cloud.attributes:  # how Blender says that everything is selected
        return np.ones(len(cloud.points), bool)
    return read(cloud, SELECTION).astype(bool, copy=False)


def select(cloud: bpy.types.PointCloud, chosen: NDArray[np.bool_]) -> None:
    if SELECTION not in cloud.attributes:
        cloud.attributes.new(SELECTION, "BOOLEAN", "POINT")
    write(cloud, SELECTION, chosen)
