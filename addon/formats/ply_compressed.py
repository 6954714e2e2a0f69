"""SuperSplat's compressed PLY: four words a splat, mostly fractions of its chunk's ranges, and a byte a coefficient."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from plyfile import PlyData, PlyElement

from ..files import replacing
from ..splats import SH_CONSTANT, Bytes, Floats, Splats
from ..splats.blocks import for_each_block
from ..splats.morton import morton_order
from .packing import from_smallest_three, log_scales, packable, smallest_three
from .ply_tables import PlyFile, Table, column_names, columns, comments_on

type Words = NDArray[np.uint32]

SPLATS_PER_CHUNK = 256
HALVINGS = 5  # from a run in Morton order down to a chunk
RANGES = ("x", "y", "z"), ("scale_x", "scale_y", "scale_z"), ("r", "g", "b")
WORDS = "packed_position", "packed_rotation", "packed_scale", "packed_color"
VECTOR_BITS, ROTATION_BITS, COLOUR_BITS = (11, 10, 11), (10, 10, 10), (8, 8, 8, 8)
REST_LIMIT = 4  # the higher coefficients' bytes span this on either side of zero
MOST_COEFFICIENTS = 16  # other programs read no fourth band
UNPACKED = (
    *("x", "y", "z", "scale_0", "scale_1", "scale_2", "f_dc_0", "f_dc_1", "f_dc_2"),
    *("opacity_linear", "rot_0", "rot_1", "rot_2", "rot_3"),
)


def is_compressed(ply: PlyFile) -> bool:
    return "chunk" in ply.tables and "packed_position" in column_names(ply.vertices)


class Unpacked:
    """Stands in for a standard PLY's table, without its higher bands, and unpacks rows only as they are asked for."""

    def __init__(self, ply: PlyFile) -> None:
        """Raises ValueError or TypeError if the tables do not fit together."""
        packed, chunks = ply.vertices, ply.tables["chunk"]
        self.bands = ply.tables.get("sh", np.empty(0, []))
        names = column_names(self.bands)
        if any(self.bands.dtype[name] != np.uint8 for name in names) or (names and len(self.bands) != len(packed)):
            raise ValueError("The higher bands are not a byte for each splat")
        if len(chunks) * SPLATS_PER_CHUNK < len(packed):
            raise ValueError("There are too few chunks")
        self._packed, self._lows, self._highs = packed, _ranges(chunks, "min", 0), _ranges(chunks, "max", 1)
        self.dtype = self[:0].dtype

    def __len__(self) -> int:
        return len(self._packed)

    @np.errstate(all="ignore")
    def __getitem__(self, index: slice | NDArray[np.intp]) -> Table:
        packed = self._packed[index]
        position, rotation, scale, colour = (packed[name].astype("u4", casting="same_kind") for name in WORDS)
        values = np.vstack([_split(position, VECTOR_BITS), _split(scale, VECTOR_BITS), _split(colour, COLOUR_BITS)])
        chunk_of = (np.arange(*index.indices(len(self))) if isinstance(index, slice) else index) // SPLATS_PER_CHUNK
        low, high = self._lows.take(chunk_of, 1), self._highs.take(chunk_of, 1)
        values[:9] = low + values[:9] * (high - low)
        values[6:9] = (values[6:9] - 0.5) / SH_CONSTANT
        rows = np.empty((len(packed), len(UNPACKED)), np.float32)
        rows[:, :10] = values.T
        rows[:, 10:] = from_smallest_three(rotation >> 30, 2 * _split(rotation, ROTATION_BITS).T - 1)
        return _as_table(rows, UNPACKED)

    def rest(self, block: slice, names: Sequence[str]) -> Floats:
        """Columns of `bands`. A byte means the middle of its step, but the first and the last mean the range's ends."""
        levels = columns(self.bands[block], names, np.int16)
        half_steps = 2 * levels - 255 + (levels == 255) - (levels == 0)
        return np.asarray(half_steps * np.float32(REST_LIMIT / 256))


def _ranges(chunks: Table, end: str, default_colour: float) -> Floats:
    """(9, chunks). Old files have no ranges for colour."""
    groups = RANGES if f"{end}_r" in column_names(chunks) else RANGES[:2]
    ends = np.full((9, len(chunks)), default_colour, np.float32)
    ends[: 3 * len(groups)] = [chunks[f"{end}_{name}"] for group in groups for name in group]
    return ends


def _split(words: Words, widths: Sequence[int]) -> Floats:
    """Bit fields (fields, n), the highest first, each from 0 to 1."""
    shifts, largest = _fields(widths)
    return np.asarray((words >> shifts & largest).astype(np.float32) / largest.astype(np.float32))


def _join(fractions: Floats, widths: Sequence[int]) -> Words:
    shifts, largest = _fields(widths)
    fields = (fractions * largest.astype(np.float32) + 0.5).astype(np.uint32)
    return np.asarray(np.bitwise_or.reduce(fields << shifts))


def _fields(widths: Sequence[int]) -> tuple[Words, Words]:
    """Each field's shift and its largest value, as columns."""
    bits = np.array(widths, np.uint32)[:, None]
    return sum(widths) - bits.cumsum(0, np.uint32), (1 << bits) - 1


def write_compressed_ply(path: Path, splats: Splats) -> None:
    """Writes SH up to degree 3. The splats are reordered so that each chunk's ranges are narrow."""
    splats = packable(splats)
    count, order = len(splats), _compact_order(splats.positions)
    filled = np.concatenate([order, order[-1:].repeat(-count % SPLATS_PER_CHUNK)])
    groups = splats.positions, log_scales(splats), 0.5 + SH_CONSTANT * splats.harmonics[:, 0]
    (positions, scales, colours), ranges = zip(
        *(_within_chunks(group.take(filled, 0)) for group in groups), strict=True
    )
    largest, others = smallest_three(splats.rotations.take(filled, 0))
    words = (
        _join(positions, VECTOR_BITS),
        largest.astype(np.uint32) << 30 | _join(others.T / 2 + 0.5, ROTATION_BITS),
        _join(scales, VECTOR_BITS),
        _join(np.vstack([colours, splats.opacities.take(filled)]), COLOUR_BITS),
    )
    range_names = [f"{end}_{name}" for group in RANGES for end in ("min", "max") for name in group]
    tables = {
        "chunk": _as_table(np.vstack(ranges).T, range_names),
        "vertex": _as_table(np.column_stack(words)[:count], WORDS),
    }
    if splats.sh_degree:
        rest = _rest_bytes(splats.harmonics[:, 1:MOST_COEFFICIENTS]).take(order, 0)
        tables["sh"] = _as_table(rest, [f"f_rest_{index}" for index in range(rest.shape[1])])
    elements = [PlyElement.describe(table, name) for name, table in tables.items()]
    with replacing(path) as stream:
        PlyData(elements, byte_order="<", comments=comments_on(splats)).write(stream)


def _compact_order(positions: Floats) -> NDArray[np.intp]:
    """Morton order. Its jumps would widen chunks, so each run is then halved across its coarsest side, repeatedly."""
    order, size = morton_order(positions), SPLATS_PER_CHUNK << HALVINGS
    while size > SPLATS_PER_CHUNK:
        groups = order[: len(order) // size * size].reshape(-1, size)
        places = np.array([axis.take(groups) for axis in positions.T])
        widest = places[(np.ptp(places, axis=2) / _fields(VECTOR_BITS)[1]).argmax(0), np.arange(len(groups))]
        size //= 2
        groups[:] = np.take_along_axis(groups, widest.argpartition(size), 1)
    return order


def _within_chunks(values: Floats) -> tuple[Floats, Floats]:
    """Rows (n, 3) as fractions (3, n) of their chunks' ranges, and those ranges' lows and highs (6, chunks)."""
    chunked = np.array(values.T, order="C").reshape(3, -1, SPLATS_PER_CHUNK)
    lows, highs = chunked.min(2), chunked.max(2)
    chunked -= lows[..., None]
    chunked /= np.where(highs > lows, highs - lows, 1)[..., None]
    return chunked.reshape(3, -1), np.vstack([lows, highs])


def _rest_bytes(rest: Floats) -> Bytes:
    """From (n, k, 3) to (n, 3k), a channel at a time."""
    count, per_channel, _ = rest.shape
    levels = np.empty((count, 3, per_channel), np.uint8)

    def fill(block: slice) -> None:
        scaled = (rest[block] * (128 / REST_LIMIT) + 128).clip(0, 255).astype(np.uint8)
        for channel in range(3):
            levels[block, channel] = scaled[:, :, channel]

    for_each_block(count, fill)
    return levels.reshape(count, 3 * per_channel)


def _as_table(rows: NDArray[Any], names: Sequence[str]) -> Table:
    return np.ascontiguousarray(rows).view([(name, rows.dtype) for name in names])[:, 0]
