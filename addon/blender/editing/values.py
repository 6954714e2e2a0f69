"""Changing the splats of a point cloud in place, so that all else about it stays."""

from collections.abc import Callable, Sequence
from functools import partial

import bpy
import numpy as np

from ...splats import Doubles, Floats, Splats
from ...splats.blocks import blocks, copy_rows, for_each_block
from ...splats.harmonics import turning_matrix
from ...splats.progress import counted, stage
from ...splats.subsets import Indices
from ...splats.transform import EVEN, nearest_orthogonal, transformed
from .. import attributes
from ..pointcloud import set_drawn_by_blender
from ..schema import BASE, HARMONIC, harmonic_names, sh_degree

type Rows = slice | Indices

ALL = slice(None)
TURNED_AT_ONCE = 3072  # values: too few for BLAS to start its threads, which would spin beside ours


def lower_sh_degree(cloud: bpy.types.PointCloud, degree: int) -> None:
    for name in harmonic_names(cloud)[(degree + 1) ** 2 - 1 :]:
        attributes.remove(cloud, name)


def write_splats(cloud: bpy.types.PointCloud, splats: Splats) -> None:
    """Over as many splats of the same degree."""
    for name, values in ("position", splats.positions), ("scale", splats.scales), ("rotation", splats.rotations):
        attributes.write(cloud, name, values)
    attributes.write(cloud, BASE, np.column_stack([splats.harmonics[:, 0], splats.opacities]))
    values = np.empty_like(splats.positions, order="C")
    for term in range(1, splats.harmonics.shape[1]):
        copy_rows(values, splats.harmonics[:, term])
        attributes.write(cloud, HARMONIC.format(term - 1), values)


def recolour(cloud: bpy.types.PointCloud, change: Callable[[Splats], Splats], rows: Rows = ALL) -> None:
    """`change` gets the splats a block at a time, and only their harmonics mean anything."""
    degree = sh_degree(cloud)
    names = [BASE, *harmonic_names(cloud)[: (degree + 1) ** 2 - 1]]
    with stage(0, 0.3):
        stored = {name: attributes.read(cloud, name) for name in counted(names)}

    def work(block: Rows) -> None:
        terms = [values[block] for values in stored.values()]
        splats = Splats.unfilled(len(terms[0]), degree)
        for term, values in enumerate(terms):
            copy_rows(splats.harmonics[:, term], values[:, :3])
        harmonics = change(splats).harmonics
        for term, (values, whole) in enumerate(zip(terms, stored.values(), strict=True)):
            copy_rows(values[:, :3], harmonics[:, term])
            whole[block] = values

    with stage(0.3, 0.9):
        _for_each_block(cloud, rows, work)
    for name, values in stored.items():
        attributes.write(cloud, name, values)


def carry(cloud: bpy.types.PointCloud, matrix: Doubles, rows: Rows = ALL) -> None:
    """Gives sizes, rotations and colours a matrix that Blender has given only to the positions."""
    if np.abs(matrix[:3, :3] - np.eye(3)).max() > EVEN:
        with stage(0, 0.3):
            _carry_shapes(cloud, matrix, rows)
        with stage(0.3, 1):
            _turn_harmonics(cloud, nearest_orthogonal(matrix[:3, :3]), rows)


def carry_selected(cloud: bpy.types.PointCloud, matrix: Doubles) -> None:
    carry(cloud, matrix, selected_rows(cloud))


def finish_join(cloud: bpy.types.PointCloud, parts: Sequence[tuple[Doubles, slice]], by_blender: bool) -> None:
    """After Blender has appended each part's points, moved by its matrix. The parts may have had either renderer."""
    for matrix, rows in parts:
        carry(cloud, matrix, rows)
    set_drawn_by_blender(cloud, by_blender)


def copy_properties(source: bpy.types.PointCloud, piece: bpy.types.PointCloud) -> None:
    """Blender's Separate leaves the custom properties behind, and one of them says how the splats are filtered."""
    for name, value in source.items():
        piece[name] = value
    piece.update_tag()


def selected_rows(cloud: bpy.types.PointCloud) -> Rows:
    selected = attributes.selection(cloud)
    return ALL if selected.all() else np.flatnonzero(selected)


def _carry_shapes(cloud: bpy.types.PointCloud, matrix: Doubles, rows: Rows) -> None:
    scales, rotations = attributes.read(cloud, "scale"), attributes.read(cloud, "rotation")
    nothing = np.zeros_like(chosen := scales[rows])
    after = transformed(Splats(nothing, chosen, rotations[rows], nothing[:, 0], nothing[:, None]), matrix)
    scales[rows], rotations[rows] = after.scales, after.rotations
    attributes.write(cloud, "scale", scales)
    attributes.write(cloud, "rotation", rotations)


def _turn_harmonics(cloud: bpy.types.PointCloud, orthogonal: Doubles, rows: Rows) -> None:
    """A band turns by itself, and with an attribute for each term it needs no interleaving."""
    degree, names = sh_degree(cloud), [BASE, *harmonic_names(cloud)]
    turning = turning_matrix(orthogonal, degree).astype(np.float32)
    spare = np.empty((2 * degree + 1, len(cloud.points), 3), np.float32)

    def turn(band: Floats, matrix: Floats, block: Rows) -> None:
        values = band[:, block].reshape(len(band), -1)
        for part in blocks(values.shape[1], TURNED_AT_ONCE):
            values[:, part] = matrix @ values[:, part]
        if not isinstance(block, slice):  # then they are a copy
            band[:, block] = values.reshape(len(band), -1, 3)

    for terms in counted([slice(band**2, (band + 1) ** 2) for band in range(1, degree + 1)]):
        band = spare[: len(names[terms])]
        with stage(0, 0.5):
            for name, values in counted(list(zip(names[terms], band, strict=True))):
                attributes.read(cloud, name, values)
        with stage(0.5, 0.8):
            _for_each_block(cloud, rows, partial(turn, band, turning[terms, terms]))
        for name, values in zip(names[terms], band, strict=True):
            attributes.write(cloud, name, values)


def _for_each_block(cloud: bpy.types.PointCloud, rows: Rows, work: Callable[[Rows], None]) -> None:
    if isinstance(rows, slice):
        start, stop, _ = rows.indices(len(cloud.points))
        for_each_block(stop - start, lambda block: work(slice(start + block.start, start + block.stop)))
    else:
        for_each_block(len(rows), lambda block: work(rows[block]))
