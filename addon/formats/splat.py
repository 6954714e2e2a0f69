"""antimatter15's .splat: 32 bytes a splat, with no header and one colour."""

from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files import replacing
from ..splats import SH_CONSTANT, Splats
from ..splats.blocks import copy_rows, for_each_block
from .values import Note, decoded, nearest_bytes

ROW = np.dtype([("position", "<f4", 3), ("scale", "<f4", 3), ("rgba", "u1", 4), ("rotation", "u1", 4)])
SAMPLE_ROWS = 1000


def read_splat(path: Path, note: Note = lambda _: None) -> Splats:
    size = path.stat().st_size
    if size == 0 or size % ROW.itemsize:
        raise InputError(f"{path}: is cut short or not a .splat file: its {size:,} bytes are not rows of 32")
    table = np.asarray(np.memmap(path, ROW, "r"))
    # There is no signature to go by, but in other data few rows would have a rotation of unit length.
    sample = table[:: len(table) // SAMPLE_ROWS + 1]
    lengths = np.linalg.norm(sample["rotation"] / 128 - 1, axis=1)
    if np.mean((np.abs(lengths - 1) < 0.1) | (lengths == 0)) < 0.5:
        raise InputError(f"{path}: is damaged or not a .splat file: its rows hold no rotations")

    def decode(block: slice, splats: Splats) -> None:
        rows = table[block]
        copy_rows(splats.positions, rows["position"])
        copy_rows(splats.scales, rows["scale"])
        for channel in range(3):
            splats.harmonics[:, 0, channel] = (rows["rgba"][:, channel] / np.float32(255) - 0.5) / SH_CONSTANT
        splats.opacities[:] = rows["rgba"][:, 3] / np.float32(255)
        for part in range(4):
            splats.rotations[:, part] = rows["rotation"][:, part] - np.float32(128)

    return decoded(path, len(table), 0, decode, note)


def write_splat(path: Path, splats: Splats) -> None:
    """The largest and most opaque come first, since viewers draw the file while it loads."""
    table, weights = np.empty(len(splats), ROW), np.empty(len(splats), np.float32)

    def encode(block: slice) -> None:
        rows, scales, opacities = table[block], splats.scales[block], splats.opacities[block]
        rows["position"], rows["scale"] = splats.positions[block], scales
        colours = (0.5 + SH_CONSTANT * column for column in splats.harmonics[block, 0].T)
        for place, column in enumerate((*colours, opacities)):
            rows["rgba"][:, place] = nearest_bytes(255 * column)
        rows["rotation"] = nearest_bytes(128 * splats.rotations[block] + 128)
        weights[block] = scales[:, 0] * scales[:, 1] * scales[:, 2] * opacities

    for_each_block(len(splats), encode)
    with replacing(path) as stream:
        stream.write(table.view(f"V{ROW.itemsize}").take(np.argsort(-weights)).view(np.uint8).data)
