"""Writing SPZ version 3."""

import math
import struct
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ...errors import InputError
from ...files import replacing
from ...splats import Bytes, Doubles, Splats
from ...splats.blocks import blocks, in_parallel
from ...splats.progress import counted, stage
from ...splats.subsets import subset
from ...splats.transform import standing
from ..packing import smallest_three
from ..values import nearest_bytes
from . import layout

VERSION = 3
USUAL_FRACTIONAL_BITS = 12
LARGEST_FIXED = 2**23 - 1
STEPS_PER_SPLAT = 4  # a typical splat's size is at least this many steps of position, where the bits allow
FIRST_BAND_STEP, OTHER_BANDS_STEP = 8, 16  # in 256ths of the range: as coarse as the reference writer's
SAMPLE_ROWS = 10_000
GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"


def write_spz(path: Path, splats: Splats) -> None:
    bits, extensions = _fractional_bits(splats, path), _frame_extension(splats.up)
    flags = layout.ANTIALIASED * splats.antialiased | layout.HAS_EXTENSIONS * bool(extensions)
    header = layout.HEADER.pack(layout.MAGIC, VERSION, len(splats), splats.sh_degree, bits, flags, 0)
    with stage(0, 0.4):
        by_block = in_parallel(lambda block: _encode(subset(splats, block), bits), blocks(len(splats)))
        pieces = [piece for array in zip(*by_block, strict=True) for piece in array]
    with stage(0.4, 1), replacing(path) as stream:
        _write_gzip(stream, counted([header, *pieces, extensions]))


def _fractional_bits(splats: Splats, path: Path) -> int:
    """The usual number; more for tiny splats, and fewer where positions would otherwise wrap."""
    if not len(splats):
        return USUAL_FRACTIONAL_BITS
    reach = max(-float(splats.positions.min()), float(splats.positions.max()), 1e-30)
    size = max(float(np.median(splats.scales[:: len(splats) // SAMPLE_ROWS + 1].max(1))), 1e-30)
    fitting = math.floor(math.log2(LARGEST_FIXED / reach))
    if fitting < 0 or (fitting < USUAL_FRACTIONAL_BITS and 0.5**fitting > size):
        raise InputError(
            f"{path}: SPZ's positions are too coarse for splats of size {size:.2g} that lie up to {reach:,.0f} from the"
            " origin. Centre the scene, crop its farthest splats, or choose another format"
        )
    wanted = max(USUAL_FRACTIONAL_BITS, math.ceil(math.log2(STEPS_PER_SPLAT / size)))
    return min(wanted, fitting, layout.MOST_FRACTIONAL_BITS)


def _frame_extension(up: Doubles | None) -> bytes:
    """Nothing for the nominal frame, since readers without extensions warn of any."""
    for number, frame in layout.FRAMES.items():
        is_meant = up is not None and np.allclose(layout.scene_from_stored(frame), standing(up), atol=1e-6)
        if is_meant and frame != layout.NOMINAL_FRAME:
            return layout.EXTENSION.pack(layout.FRAME_EXTENSION, 4) + struct.pack("<I", number)
    return b""


def _encode(splats: Splats, bits: int) -> list[bytes]:
    fixed = np.rint(splats.positions.ravel() * 2.0**bits).astype(np.int32)
    positions = np.empty((len(fixed), 3), np.uint8)
    for place in range(3):
        positions[:, place] = fixed >> 8 * place

    largest, others = smallest_three(splats.rotations.T[[1, 2, 3, 0]].T)
    words = largest.astype("<u4") << 30
    for shift, part in zip(layout.ROTATION_SHIFTS, others.T, strict=True):
        words |= (np.rint(np.abs(part) * layout.MAGNITUDE) + np.float32(layout.SIGN_BIT) * (part < 0)).astype(
            "<u4"
        ) << shift

    opacities = nearest_bytes(255 * splats.opacities)
    colours = nearest_bytes(splats.harmonics[:, 0] / layout.COLOUR_STEP + 127.5)
    scales = nearest_bytes((np.log(splats.scales) - layout.LEAST_LOG_SCALE) * layout.SCALE_STEPS)
    return [array.tobytes() for array in (positions, opacities, colours, scales, words, _other_bands(splats))]


def _other_bands(splats: Splats) -> Bytes:
    terms = splats.harmonics.reshape(len(splats), -1)
    steps = np.where(np.arange(terms.shape[1]) < 12, FIRST_BAND_STEP, OTHER_BANDS_STEP).astype(np.float32)
    levels = terms * (128 / steps)
    np.rint(levels, out=levels)
    levels *= steps
    levels += 128
    return levels.clip(0, 255, out=levels).astype(np.uint8)[:, 3:]


def _write_gzip(stream: BinaryIO, pieces: Iterable[bytes]) -> None:
    """One gzip member, which is all that some readers take, from pieces that are deflated side by side."""

    def deflate(piece: bytes) -> tuple[bytes, bytes]:
        # Looking for repeats further back than a run takes many times as long, and finds few in this data.
        deflater = zlib.compressobj(wbits=-zlib.MAX_WBITS, memLevel=9, strategy=zlib.Z_RLE)
        return piece, deflater.compress(piece) + deflater.flush(zlib.Z_SYNC_FLUSH)

    checksum = size = 0
    stream.write(GZIP_HEADER)
    for piece, packed in in_parallel(deflate, filter(None, pieces)):
        checksum, size = zlib.crc32(piece, checksum), size + len(piece)
        stream.write(packed)
    stream.write(zlib.compress(b"", wbits=-zlib.MAX_WBITS) + struct.pack("<II", checksum, size % 2**32))
