"""SuperSplat's compressed PLY, unpacked into the columns of a standard one."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..splats import SH_CONSTANT, Doubles
from .ply_tables import PlyFile, Table, column_names, columns

SPLATS_PER_CHUNK = 256


def is_compressed(ply: PlyFile) -> bool:
    return "chunk" in ply.tables and "packed_position" in column_names(ply.vertices)


def unpack(ply: PlyFile) -> Table:
    packed, chunks = ply.vertices, ply.tables["chunk"]
    chunk_of = np.arange(len(packed)) // SPLATS_PER_CHUNK

    def within_chunk(fractions: Doubles, names: Sequence[str]) -> Doubles:
        low, high = (columns(chunks, [f"{end}_{name}" for name in names])[chunk_of] for end in ("min", "max"))
        values: Doubles = low + fractions * (high - low)
        return values

    positions = within_chunk(_fractions(packed["packed_position"], (11, 10, 11)), "xyz")
    log_scales = within_chunk(_fractions(packed["packed_scale"], (11, 10, 11)), [f"scale_{axis}" for axis in "xyz"])
    rgba = _fractions(packed["packed_color"], (8, 8, 8, 8))
    colours = within_chunk(rgba[:, :3], "rgb") if "min_r" in column_names(chunks) else rgba[:, :3]
    groups = {"f_dc": (colours - 0.5) / SH_CONSTANT, "scale": log_scales, "rot": _rotations(packed["packed_rotation"])}
    named = dict(zip("xyz", positions.T, strict=True)) | {"opacity_linear": rgba[:, 3]}
    named |= {f"{group}_{index}": column for group, values in groups.items() for index, column in enumerate(values.T)}
    if "sh" in ply.tables:
        levels = ((np.arange(256) + 0.5) / 256 - 0.5) * 8
        levels[[0, -1]] = -4, 4
        named |= {name: levels[ply.tables["sh"][name]] for name in column_names(ply.tables["sh"])}
    table = np.empty(len(packed), [(name, np.float32) for name in named])
    for name, column in named.items():
        table[name] = column
    return table


def _fractions(words: NDArray[np.uint32], widths: Sequence[int]) -> Doubles:
    """Bit fields, the highest first, each from 0 to 1."""
    shifts, largest = sum(widths) - np.cumsum(widths), 2 ** np.array(widths) - 1
    fractions: Doubles = (words[:, None] >> shifts & largest) / largest
    return fractions


def _rotations(words: NDArray[np.uint32]) -> Doubles:
    smallest = (_fractions(words, (10, 10, 10)) - 0.5) * math.sqrt(2)
    is_largest = (words >> 30)[:, None] == np.arange(4)
    rotations = np.empty((len(words), 4))
    rotations[~is_largest] = smallest.ravel()
    rotations[is_largest] = np.sqrt(np.maximum(1 - (smallest**2).sum(1), 0))
    return rotations
