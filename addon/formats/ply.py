"""The standard splat PLY, and plain coloured points."""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files import replacing
from ..splats import SH_CONSTANT, Bytes, Doubles, Floats, Splats
from ..splats.blocks import blocks, in_parallel
from ..splats.subsets import Mask
from . import ply_compressed
from .ply_tables import PlyFile, Table, column_names, columns, comments_on, read_tables, vertex_header
from .values import LOG_SCALE_LIMIT, Note, check_count, decoded

type Rows = Table | ply_compressed.Unpacked

POSITION = ("x", "y", "z")
COLOUR = ("f_dc_0", "f_dc_1", "f_dc_2")
SCALE = ("scale_0", "scale_1", "scale_2")
ROTATION = ("rot_0", "rot_1", "rot_2", "rot_3")
REST_COUNTS = (0, 9, 24, 45, 72)  # by SH degree
DISC_THICKNESS = 1e-6
OPACITY_MARGIN = 1e-7  # keeps logits finite


def read_ply(path: Path, note: Note = lambda _: None, by_term: bool = False) -> Splats:
    """The splats in a PLY. `note` is told how many had to be dropped or repaired. For `by_term`, see Splats."""
    ply = read_tables(path)
    table = _splat_table(ply, path)
    rest, origin = _rest_names(table, path), _far_centre(table)
    fill = partial(_decode, table, rest, origin)
    splats = decoded(path, len(table), REST_COUNTS.index(len(rest)), fill, note, by_term)
    return replace(splats, origin=ply.offset + origin, antialiased=ply.antialiased, up=ply.up)


def _splat_table(ply: PlyFile, path: Path) -> Rows:
    if ply_compressed.is_compressed(ply):
        check_count(path, len(ply.vertices))
        try:
            return ply_compressed.Unpacked(ply)
        except (IndexError, TypeError, ValueError) as error:
            raise InputError(f"{path}: is a damaged compressed PLY: its tables do not fit together") from error
    names = {"opacity" if name == "opacity_linear" else name for name in column_names(ply.vertices)}
    if not names & {*COLOUR, *SCALE, *ROTATION}:
        raise InputError(f"{path}: is {'a mesh' if ply.has_faces else 'a plain point cloud'}, not Gaussian splats")
    if missing := [name for name in (*POSITION, *COLOUR, "opacity", *SCALE[:2], *ROTATION) if name not in names]:
        raise InputError(f"{path}: lacks splat properties: {', '.join(missing)}")
    return ply.vertices


def _rest_names(table: Rows, path: Path) -> list[str]:
    stored = table.bands if isinstance(table, ply_compressed.Unpacked) else table
    found = {name for name in column_names(stored) if name.startswith("f_rest_")}
    names = [f"f_rest_{index}" for index in range(len(found))]
    if len(names) not in REST_COUNTS or found != set(names):
        raise InputError(f"{path}: its {len(found)} f_rest properties are not those of an SH degree from 0 to 4")
    return names


def _far_centre(table: Rows) -> Doubles:
    """The middle of double-precision positions that float32 would blur; otherwise zero."""
    if any(table.dtype[name].itemsize == 8 for name in POSITION):
        sample = columns(table[:: len(table) // 10_000 + 1], POSITION, np.float64)
        sample = sample[np.isfinite(sample).all(1)]
        if len(sample):
            centre: Doubles = np.median(sample, axis=0)
            if np.abs(centre).max() > 100 * np.median(np.abs(sample - centre).max(1)) > 0:
                return centre
    return np.zeros(3)


def _decode(table: Rows, rest: list[str], origin: Doubles, block: slice, splats: Splats) -> Mask:
    """Fills `splats` from a block of rows, and says which were clamped."""
    rows = table[block]
    names = column_names(rows)
    if rest:
        bands = table.rest(block, rest) if isinstance(table, ply_compressed.Unpacked) else columns(rows, rest)
        for channel, values in enumerate(np.split(bands, 3, axis=1)):
            splats.harmonics[:, 1:, channel] = values
    # A column at a time, since NumPy is slow along rows of three or four.
    for axis, name in enumerate(POSITION):
        splats.positions[:, axis] = rows[name] - origin[axis] if origin[axis] else rows[name]
    for part, name in enumerate(ROTATION):
        splats.rotations[:, part] = rows[name]
    for axis, name in enumerate(SCALE):
        splats.scales[:, axis] = rows[name] if name in names else math.log(DISC_THICKNESS)
    clamped = np.zeros(len(rows), bool)
    if not splats.scales.min() >= -LOG_SCALE_LIMIT:
        clamped |= (splats.scales < -LOG_SCALE_LIMIT).any(1)
        splats.scales.clip(-LOG_SCALE_LIMIT, None, out=splats.scales)
    np.exp(splats.scales, out=splats.scales)
    if "opacity_linear" in names:
        splats.opacities[:] = rows["opacity_linear"]
    else:
        logits = rows["opacity"].astype(np.float32)
        splats.opacities[:] = 1 / (1 + np.exp(-logits))
        clamped |= np.isinf(logits)
    for channel, name in enumerate(COLOUR):
        splats.harmonics[:, 0, channel] = rows[name]
    return clamped


def write_ply(path: Path, splats: Splats) -> None:
    """Writes the original layout, zero normals included, which strict importers need."""
    rest = [f"f_rest_{index}" for index in range(REST_COUNTS[splats.sh_degree])]
    names = [*POSITION, "nx", "ny", "nz", *COLOUR, *rest, "opacity", *SCALE, *ROTATION]

    def encode(block: slice) -> Floats:
        opacities = np.clip(splats.opacities[block], OPACITY_MARGIN, 1 - OPACITY_MARGIN)
        log_scales = np.log(np.maximum(splats.scales[block], math.exp(1 - LOG_SCALE_LIMIT)))
        rows = np.empty((len(opacities), len(names)), "<f4")
        before = *splats.positions[block].T, 0, 0, 0, *splats.harmonics[block, 0].T
        after = np.log(opacities / (1 - opacities)), *log_scales.T, *splats.rotations[block].T
        for place, column in enumerate((*after, *before), start=-len(after)):
            rows[:, place] = column
        for channel, values in enumerate(np.split(rows[:, len(before) : -len(after)], 3, axis=1)):
            values[:] = splats.harmonics[block, 1:, channel]
        return rows

    with replacing(path) as stream:
        stream.write(vertex_header(np.dtype([(name, "<f4") for name in names]), len(splats), comments_on(splats)))
        for rows in in_parallel(encode, blocks(len(splats))):
            stream.write(rows.data)


@np.errstate(all="ignore")
def read_points(path: Path, most: int | None = None) -> tuple[Doubles, Bytes]:
    """Positions (n, 3) and colours (n, 3) of a point cloud, a mesh or splats, evenly thinned to at most `most`."""
    ply = read_tables(path)
    rows = _splat_table(ply, path) if ply_compressed.is_compressed(ply) else ply.vertices
    if not set(POSITION) <= set(column_names(rows[:0])):
        raise InputError(f"{path}: its vertices have no x, y and z")
    table = rows[np.arange(most) * len(rows) // most] if most is not None and len(rows) > most else rows[:]
    positions = columns(table, POSITION, np.float64) + ply.offset
    finite = np.isfinite(positions).all(1)
    return positions[finite], np.nan_to_num(_point_colours(table)[finite]).clip(0, 255).round().astype(np.uint8)


def _point_colours(table: Table) -> Floats:
    """From 0 to 255."""
    present = set(column_names(table))
    for names in ("red", "green", "blue"), ("diffuse_red", "diffuse_green", "diffuse_blue"), ("r", "g", "b"):
        if present.issuperset(names):
            colours, stored = columns(table, names), table.dtype[names[0]]
            brightest = np.nanmax(colours, initial=0)
            white = 1 if stored.kind == "f" and brightest <= 1 else 65535 if brightest > 255 else 255
            return np.asarray(colours * (255 / white))
    if present.issuperset(COLOUR):
        return 255 * (0.5 + SH_CONSTANT * columns(table, COLOUR))
    return np.full((len(table), 3), 128, np.float32)


def write_points(path: Path, positions: Doubles | Floats, colours: Bytes) -> None:
    """Writes coloured points in the precision that they come in."""
    precision = positions.dtype.newbyteorder("<")
    row = np.dtype([*((name, precision) for name in POSITION), ("red", "u1"), ("green", "u1"), ("blue", "u1")])
    with replacing(path) as stream:
        stream.write(vertex_header(row, len(positions)))
        stream.write(np.rec.fromarrays([*positions.T, *colours.T], dtype=row).tobytes())
