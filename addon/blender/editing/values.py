"""Changing the splats of a point cloud in place, so that all else about it stays."""

import itertools
from collections.abc import Sequence

import bpy
import numpy as np
from numpy.typing import NDArray

from ...splats import Doubles, Splats
from ...splats.harmonics import turning_matrix
from ...splats.transform import EVEN, nearest_orthogonal, transformed
from .. import attributes
from ..pointcloud import BASE, HARMONIC, hide_spheres

type Rows = slice | NDArray[np.intp]

ALL = slice(None)


def harmonic_names(cloud: bpy.types.PointCloud) -> list[str]:
    """Of the terms after the constant one."""
    return list(itertools.takewhile(cloud.attributes.get, map(HARMONIC.format, itertools.count())))


def sh_degree(cloud: bpy.types.PointCloud) -> int:
    return int(np.sqrt(1 + len(harmonic_names(cloud)))) - 1


def lower_sh_degree(cloud: bpy.types.PointCloud, degree: int) -> None:
    for name in harmonic_names(cloud)[(degree + 1) ** 2 - 1 :]:
        attributes.remove(cloud, name)


def shapes_of(cloud: bpy.types.PointCloud) -> Splats:
    """Its splats with only their constant colour, which is a quarter of the bytes at degree 3."""
    positions, scales, rotations, base = (
        attributes.read(cloud, name) for name in ("position", "scale", "rotation", BASE)
    )
    return Splats(positions, scales, rotations, base[:, 3], base[:, None, :3])


def write_shapes(cloud: bpy.types.PointCloud, splats: Splats) -> None:
    for name, values in ("position", splats.positions), ("scale", splats.scales), ("rotation", splats.rotations):
        attributes.write(cloud, name, values)


def write_colours(cloud: bpy.types.PointCloud, splats: Splats, rows: Rows = ALL) -> None:
    """And opacities. `splats` are those of `rows`."""
    _write_rows(cloud, BASE, rows, np.column_stack([splats.harmonics[:, 0], splats.opacities]))
    for term in range(1, splats.harmonics.shape[1]):
        _write_rows(cloud, HARMONIC.format(term - 1), rows, splats.harmonics[:, term])


def carry(cloud: bpy.types.PointCloud, matrix: Doubles, rows: Rows = ALL) -> None:
    """Gives sizes, rotations and colours a matrix that Blender has given only to the positions."""
    if np.abs(matrix[:3, :3] - np.eye(3)).max() <= EVEN:
        return
    before = shapes_of(cloud)
    arrays = before.positions, before.scales, before.rotations, before.opacities, before.harmonics
    after = transformed(Splats(*(array[rows] for array in arrays)), matrix)
    _write_rows(cloud, "scale", rows, after.scales)
    _write_rows(cloud, "rotation", rows, after.rotations)

    # A band turns by itself, and with an attribute a term it is one matrix product, with no interleaving.
    degree = sh_degree(cloud)
    turning = turning_matrix(nearest_orthogonal(matrix[:3, :3]), degree).astype(np.float32)
    for band in range(1, degree + 1):
        terms = slice(band**2, (band + 1) ** 2)
        names = harmonic_names(cloud)[terms.start - 1 : terms.stop - 1]
        values = np.empty((len(names), len(after), 3), np.float32)
        for term, name in zip(values, names, strict=True):
            term[:] = attributes.read(cloud, name)[rows]
        with np.errstate(all="ignore"):
            turned = np.tensordot(turning[terms, terms], values, 1)
        for term, name in zip(turned, names, strict=True):
            _write_rows(cloud, name, rows, term)


def carry_selected(cloud: bpy.types.PointCloud, matrix: Doubles) -> None:
    carry(cloud, matrix, selected_rows(cloud))


def finish_join(cloud: bpy.types.PointCloud, parts: Sequence[tuple[Doubles, slice]], by_blender: bool) -> None:
    """After Blender has appended each part's points, moved by its matrix. The parts may have had either renderer."""
    for matrix, rows in parts:
        carry(cloud, matrix, rows)
    if hasattr(cloud, "type"):
        cloud.type = "GAUSSIAN_SPLAT" if by_blender else "POINTS"
    if by_blender:
        attributes.remove(cloud, "radius")
    else:
        hide_spheres(cloud)


def selected_rows(cloud: bpy.types.PointCloud) -> Rows:
    selected = attributes.selection(cloud)
    return ALL if selected.all() else np.flatnonzero(selected)


def _write_rows(cloud: bpy.types.PointCloud, name: str, rows: Rows, values: NDArray[np.float32]) -> None:
    if rows is not ALL:
        whole = attributes.read(cloud, name)
        whole[rows], values = values, whole
    attributes.write(cloud, name, values)
