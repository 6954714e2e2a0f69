"""The standard splat PLY, and plain coloured points."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..files import replacing
from ..splats import SH_CONSTANT, Bytes, Doubles, Floats, Splats
from . import ply_compressed
from .ply_tables import PlyFile, Table, blocks, column_names, columns, read_tables, vertex_header

POSITION = ("x", "y", "z")
COLOUR = ("f_dc_0", "f_dc_1", "f_dc_2")
SCALE = ("scale_0", "scale_1", "scale_2")
ROTATION = ("rot_0", "rot_1", "rot_2", "rot_3")
ANTIALIASED = ("SplatRenderMode: mip", "antialiased 1")  # we write the first
REST_COUNTS = (0, 9, 24, 45, 72)  # by SH degree
DISC_THICKNESS = 1e-6
LOG_SCALE_LIMIT = 40.0  # a variance then stays within float32
OPACITY_MARGIN = 1e-7  # keeps logits finite


def read_ply(path: Path, note: Callable[[str], None] = lambda _: None) -> Splats:
    """The splats in a PLY. `note` is told how many had to be dropped or repaired."""
    ply = read_tables(path)
    table = _splat_table(ply, path)
    count, rest = len(table), _rest_names(table, path)
    origin = _far_centre(table)
    shapes = (3,), (3,), (4,), (), (1 + len(rest) // 3, 3)
    arrays = [np.empty((count, *shape), np.float32) for shape in shapes]
    usable, repaired = np.empty(count, bool), np.empty(count, bool)
    with np.errstate(all="ignore"):
        for block in blocks(count):
            usable[block], repaired[block] = _decode(table[block], rest, origin, *(array[block] for array in arrays))
    if not usable.all():
        if not usable.any():
            raise InputError(f"{path}: none of its {count:,} splats has finite values")
        note(f"{path.name}: dropped {count - usable.sum():,} of {count:,} splats whose values are not finite")
        arrays = [array[usable] for array in arrays]
    if clamped := (repaired & usable).sum():
        note(f"{path.name}: clamped values that were out of range in {clamped:,} of {count:,} splats")
    positions, scales, rotations, opacities, harmonics = arrays
    antialiased = any(comment in ANTIALIASED for comment in ply.comments)
    return Splats(positions, scales, rotations, opacities, harmonics, ply.offset + origin, antialiased, ply.up)


def _splat_table(ply: PlyFile, path: Path) -> Table:
    if ply_compressed.is_compressed(ply):
        try:
            return ply_compressed.unpack(ply)
        except (IndexError, TypeError, ValueError) as error:
            raise InputError(f"{path}: is a damaged compressed PLY: its tables do not fit together") from error
    names = {name.removesuffix("_linear") for name in column_names(ply.vertices)}
    if not names & {*COLOUR, *SCALE, *ROTATION}:
        raise InputError(f"{path}: is {'a mesh' if ply.has_faces else 'a plain point cloud'}, not Gaussian splats")
    if missing := [name for name in (*POSITION, *COLOUR, "opacity", *SCALE[:2], *ROTATION) if name not in names]:
        raise InputError(f"{path}: lacks splat properties: {', '.join(missing)}")
    return ply.vertices


def _rest_names(table: Table, path: Path) -> list[str]:
    found = {name for name in column_names(table) if name.startswith("f_rest_")}
    names = [f"f_rest_{index}" for index in range(len(found))]
    if len(names) not in REST_COUNTS or found != set(names):
        raise InputError(f"{path}: its {len(found)} f_rest properties are not those of an SH degree from 0 to 4")
    return names


def _far_centre(table: Table) -> Doubles:
    """The middle of double-precision positions that float32 would blur; otherwise zero."""
    if any(table.dtype[name].itemsize == 8 for name in POSITION):
        sample = columns(table[:: len(table) // 10_000 + 1], POSITION, np.float64)
        sample = sample[np.isfinite(sample).all(1)]
        if len(sample):
            centre: Doubles = np.median(sample, axis=0)
            if np.abs(centre).max() > 100 * np.median(np.abs(sample - centre).max(1)) > 0:
                return centre
    return np.zeros(3)


def _decode(
    rows: Table,
    rest: list[str],
    origin: Doubles,
    positions: Floats,
    scales: Floats,
    rotations: Floats,
    opacities: Floats,
    harmonics: Floats,
) -> tuple[NDArray[np.bool], NDArray[np.bool]]:
    """Fills the arrays from `rows`, and says which splats are usable and which were repaired."""
    names = column_names(rows)
    positions[:] = columns(rows, POSITION, np.float64) - origin if origin.any() else columns(rows, POSITION)
    axes = [name for name in SCALE if name in names]
    log_scales = np.ascontiguousarray(columns(rows, axes))
    scales[:, 2] = DISC_THICKNESS
    scales[:, : len(axes)] = np.exp(np.maximum(log_scales, -LOG_SCALE_LIMIT))
    if "opacity_linear" in names:
        opacities[:] = np.clip(rows["opacity_linear"], 0, 1)
        repaired = (rows["opacity_linear"] < 0) | (rows["opacity_linear"] > 1)
    else:
        opacities[:] = 1 / (1 + np.exp(-rows["opacity"].astype(np.float32)))
        repaired = np.isinf(rows["opacity"])
    rotations[:] = columns(rows, ROTATION)
    lengths = np.sqrt(np.einsum("ij,ij->i", rotations, rotations))
    rotations /= lengths[:, None]
    unturned = ~(np.isfinite(lengths) & (lengths > 1e-18))
    rotations[unturned] = 1, 0, 0, 0
    harmonics[:, 0] = columns(rows, COLOUR)
    if rest:
        for channel, values in enumerate(np.split(columns(rows, rest), 3, axis=1)):
            harmonics[:, 1:, channel] = values

    usable, repaired = ~np.isnan(opacities), repaired | unturned
    # Tests along short rows are slow, so only a block with a flaw pays for them.
    if not (
        np.abs(log_scales).max() <= LOG_SCALE_LIMIT and np.isfinite(positions).all() & np.isfinite(harmonics).all()
    ):
        usable &= np.isfinite(positions).all(1) & np.isfinite(harmonics[:, 0]).all(1)
        usable &= (log_scales <= LOG_SCALE_LIMIT).all(1)
        repaired |= (log_scales < -LOG_SCALE_LIMIT).any(1) | ~np.isfinite(harmonics).all((1, 2))
        np.nan_to_num(harmonics, copy=False, posinf=0, neginf=0)
    return usable, repaired


def write_ply(path: Path, splats: Splats) -> None:
    """Writes the original layout, zero normals included, which strict importers need."""
    per_channel = splats.harmonics.shape[1] - 1
    rest = [f"f_rest_{index}" for index in range(3 * per_channel)]
    names = [*POSITION, "nx", "ny", "nz", *COLOUR, *rest, "opacity", *SCALE, *ROTATION]
    comments = [ANTIALIASED[0]] if splats.antialiased else []
    if splats.origin.any():
        comments.append("offset {} {} {}".format(*splats.origin.tolist()))
    if splats.up is not None:
        comments.append("up {} {} {}".format(*splats.up.tolist()))
    with replacing(path) as stream:
        stream.write(vertex_header(np.dtype([(name, "<f4") for name in names]), len(splats), comments))
        for block in blocks(len(splats)):
            rows = np.zeros((block.stop - block.start, len(names)), "<f4")
            rows[:, :3] = splats.positions[block]
            rows[:, 6:9] = splats.harmonics[block, 0]
            for channel, values in enumerate(np.split(rows[:, 9:-8], 3, axis=1)):
                values[:] = splats.harmonics[block, 1:, channel]
            opacities = np.clip(splats.opacities[block], OPACITY_MARGIN, 1 - OPACITY_MARGIN)
            rows[:, -8] = np.log(opacities / (1 - opacities))
            rows[:, -7:-4] = np.log(np.maximum(splats.scales[block], math.exp(1 - LOG_SCALE_LIMIT)))
            rows[:, -4:] = splats.rotations[block]
            stream.write(rows.data)


def read_points(path: Path, most: int | None = None) -> tuple[Doubles, Bytes]:
    """Positions (n, 3) and colours (n, 3) of a point cloud, a mesh or splats, evenly thinned to at most `most`."""
    ply = read_tables(path)
    table = _splat_table(ply, path) if ply_compressed.is_compressed(ply) else ply.vertices
    if not set(POSITION) <= set(column_names(table)):
        raise InputError(f"{path}: its vertices have no x, y and z")
    if most is not None and len(table) > most:
        table = table[np.arange(most) * len(table) // most]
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
