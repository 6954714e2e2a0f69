"""Reading SPZ."""

import gzip
import io
import itertools
import struct
import zlib
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import zstandard

from ...errors import InputError
from ...settings import HIGHEST_SH_DEGREE
from ...splats import Bytes, Splats
from ...splats.blocks import blocks, in_parallel
from ...splats.transform import standing, transformed
from ..packing import from_smallest_three
from ..values import Note, check_count, decoded
from . import layout

MOST_PER_BYTE = 1024 / 9  # splats for a byte of the file: the reference reader's bound, and about deflate's
LONGEST_EXTENSIONS = 1 << 20
PIECE = 1 << 20  # bytes decompressed at once
LONG_HEADER = struct.Struct("<16xI12x")  # version 4 adds where its table of streams is
STREAM = struct.Struct("<QQ")  # packed and unpacked size


@dataclass(frozen=True)
class Header:
    magic: bytes
    version: int
    count: int
    sh_degree: int
    fractional_bits: int
    flags: int
    streams: int

    @property
    def widths(self) -> list[int]:
        """The bytes that a splat has in each array: position, opacity, colour, scale, rotation, and the other bands."""
        rest = 3 * self.sh_degree * (self.sh_degree + 2)
        return [6 if self.version == 1 else 9, 1, 3, 3, 3 if self.version < 3 else 4, rest]


def read_spz(path: Path, note: Note = lambda _: None) -> Splats:
    """In the file's own axes, except that those of a frame that is mirrored or faces away are flipped."""
    splats, frame = unpack_spz(path.read_bytes(), path, note)
    scene_from_stored = layout.scene_from_stored(frame)
    up = scene_from_stored[2, :3]
    return replace(transformed(splats, standing(up).T @ scene_from_stored), up=up)


def unpack_spz(data: bytes, path: Path, note: Note) -> tuple[Splats, str]:
    """The splats as they are stored, and the frame that they are stored in."""
    try:
        header, arrays, extensions = (_zstd_arrays if data.startswith(layout.MAGIC) else _gzip_arrays)(data, path)
        frame = _stated_frame(extensions) if header.flags & layout.HAS_EXTENSIONS else None
    except (EOFError, struct.error) as error:
        raise InputError(f"{path}: is cut short") from error
    except (gzip.BadGzipFile, zlib.error, zstandard.ZstdError) as error:
        raise InputError(f"{path}: is damaged or not an SPZ file: {error}") from error
    splats = decoded(path, header.count, header.sh_degree, partial(_decode, header, arrays), note)
    return replace(splats, antialiased=bool(header.flags & layout.ANTIALIASED)), frame or layout.NOMINAL_FRAME


def _header(start: bytes, versions: range, file_size: int, path: Path) -> Header:
    if not start.startswith(layout.MAGIC):
        raise InputError(f"{path}: is not an SPZ file" if file_size else f"{path}: is empty")
    header = Header(*layout.HEADER.unpack_from(start))
    if header.version not in versions:
        raise InputError(f"{path}: has the unknown SPZ version {header.version}")
    if header.sh_degree > HIGHEST_SH_DEGREE or header.fractional_bits > 31:
        raise InputError(f"{path}: is damaged: SH degree {header.sh_degree}, {header.fractional_bits} fractional bits")
    if header.count > MOST_PER_BYTE * file_size:
        raise InputError(f"{path}: is cut short: its header claims {header.count:,} splats")
    check_count(path, header.count)
    return header


def _gzip_arrays(data: bytes, path: Path) -> tuple[Header, list[Bytes], bytes]:
    with gzip.open(io.BytesIO(data)) as stream:
        header = _header(stream.read(layout.HEADER.size), range(1, 4), len(data), path)
        arrays = [_rows(stream, header.count, width) for width in header.widths]
        return header, arrays, stream.read(LONGEST_EXTENSIONS)  # reaching the end also checks the CRC


def _zstd_arrays(data: bytes, path: Path) -> tuple[Header, list[Bytes], bytes]:
    header = _header(data, range(4, 5), len(data), path)
    [table] = LONG_HEADER.unpack_from(data)
    sizes = [STREAM.unpack_from(data, table + STREAM.size * index) for index in range(header.streams)]
    wanted = [header.count * width for width in header.widths]
    if [size for _, size in sizes if size] != [size for size in wanted if size]:
        raise InputError(f"{path}: is damaged: its streams do not hold the {header.count:,} splats that it claims")
    starts = list(itertools.accumulate((packed for packed, _ in sizes), initial=table + STREAM.size * len(sizes)))
    if starts[-1] > len(data):
        raise EOFError
    spans = [span for span, (_, size) in zip(itertools.pairwise(starts), sizes, strict=True) if size]

    def unpack(index: int) -> Bytes:
        packed = memoryview(data)[slice(*spans[index])] if wanted[index] else b""
        return _rows(zstandard.ZstdDecompressor().stream_reader(packed), header.count, header.widths[index])

    return header, list(in_parallel(unpack, range(len(wanted)))), data[LONG_HEADER.size : table][:LONGEST_EXTENSIONS]


def _rows(stream: Any, count: int, width: int) -> Bytes:
    """Memory is touched only as data arrives, so a header that lies costs none."""
    values = np.empty(count * width, np.uint8)
    for piece in blocks(len(values), PIECE):
        if stream.readinto(values[piece].data) < piece.stop - piece.start:
            raise EOFError
    return values.reshape(count, width)


def _stated_frame(extensions: bytes) -> str | None:
    start = 0
    while start + layout.EXTENSION.size <= len(extensions):
        kind, length = layout.EXTENSION.unpack_from(extensions, start)
        start += layout.EXTENSION.size
        if kind == layout.FRAME_EXTENSION:
            return layout.FRAMES.get(*struct.unpack_from("<I", extensions, start))
        start += length
    return None


def _decode(header: Header, arrays: list[Bytes], block: slice, splats: Splats) -> None:
    positions, opacities, colours, scales, rotations, rest = (array[block] for array in arrays)
    if header.version == 1:
        splats.positions[:] = positions.view("<f2")
    else:
        low, middle, high = positions.reshape(-1, 3).T
        fixed = high.view(np.int8).astype(np.int32) << 16 | middle.astype(np.int32) << 8 | low
        np.multiply(fixed.reshape(-1, 3), 0.5**header.fractional_bits, out=splats.positions, dtype=np.float32)
    splats.opacities[:] = opacities[:, 0] / np.float32(255)
    np.exp(scales / np.float32(layout.SCALE_STEPS) + layout.LEAST_LOG_SCALE, out=splats.scales)
    if header.version < 3:
        xyz = rotations / np.float32(127.5) - 1
        xyzw = np.column_stack([xyz, np.sqrt(np.maximum(1 - np.einsum("ni,ni->n", xyz, xyz), 0))])
    else:
        words = rotations.view("<u4")[:, 0]
        levels = np.arange(layout.SIGN_BIT, dtype=np.float32) / layout.MAGNITUDE
        fields = np.stack([words >> shift & 1023 for shift in layout.ROTATION_SHIFTS])
        xyzw = from_smallest_three(words >> 30, np.concatenate([levels, -levels]).take(fields).T)
    for part in range(4):
        splats.rotations[:, part] = xyzw[:, part - 1]
    terms = splats.harmonics.reshape(len(splats), -1)
    terms[:, 3:] = rest
    terms -= 128
    terms /= 128
    terms[:, :3] = (colours - np.float32(127.5)) * layout.COLOUR_STEP
