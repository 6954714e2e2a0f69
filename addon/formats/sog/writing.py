"""SOG version 2, which viewers old and new read. Only SH degree 4 gets version 3, since nothing older holds it."""

import io
import json
import math
import zipfile
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, WebPImagePlugin

from ...files import replacing
from ...splats import Bytes, Doubles, Floats, Splats
from ...splats.blocks import THREADS, from_blocks
from ...splats.morton import morton_codes
from ...splats.progress import counted, stage
from ...splats.subsets import subset
from ..packing import log_scales, packable, smallest_three
from ..values import nearest_bytes
from .codebook import fit_codebook
from .layout import ENTRIES_PER_ROW, FIRST_TAG, HALF_TURN, META, NO_TURN, OPAQUE, POSITION_LEVELS
from .palette import fit_palette

LARGEST_PALETTE = 1 << 16
EFFORT = {"method": 1, "quality": 0}  # libwebp's default takes five times as long, to save under 1%
AREA_EXPONENT = 0.25
ROUNDING_SHARE = 0.08  # what rounding the palette may add to the squared error of using a palette at all


def write_sog(path: Path, splats: Splats) -> None:
    """Writes a zip. The splats are reordered, so that neighbouring pixels are alike."""
    with stage(0, 0.04):
        splats = packable(splats)
    version = 3 if splats.sh_degree > 3 else 2
    meta: dict[str, Any] = {"version": version, "asset": {"generator": "Splatsmith"}, "count": len(splats)}
    if splats.antialiased:
        meta["model"] = "antialiased"
    extras = {"offset": splats.origin if splats.origin.any() else None, "up": splats.up}
    meta["extras"] = {name: vector.tolist() for name, vector in extras.items() if vector is not None}

    with stage(0.04, 0.07):
        levels, meta["means"] = _position_levels(splats)
    with stage(0.07, 0.09):
        codes = from_blocks(len(levels), lambda block: morton_codes(levels[block]))
    order, files = codes.argsort(), dict[str, Future[bytes]]()
    with ThreadPoolExecutor(THREADS) as pool:

        def add(group: str, name: str, pixels: Bytes) -> None:
            meta.setdefault(group, {}).setdefault("files", []).append(f"{name}.webp")
            files[f"{name}.webp"] = pool.submit(
                lambda: _webp(pixels if pixels.ndim == 3 else _square(pixels.take(order, 0)))
            )

        add("means", "means_l", levels.astype(np.uint8))
        add("means", "means_u", (levels >> 8).astype(np.uint8))
        with stage(0.11, 0.15):
            add("quats", "quats", _of_all(splats, _turns if version == 3 else _tagged))
        with stage(0.15, 0.17):
            logs = _of_all(splats, log_scales)
        with stage(0.17, 0.22):
            meta["scales"], indices = _coded(logs)
        add("scales", "scales", indices)
        with stage(0.22, 0.27):
            meta["sh0"], indices = _coded(splats.harmonics[:, 0])
        alphas = OPAQUE * np.sqrt(splats.opacities) if version == 3 else 255 * splats.opacities
        add("sh0", "sh0", np.column_stack([indices, nearest_bytes(alphas)]))
        if splats.sh_degree:
            with stage(0.28, 0.96):
                meta["shN"], centres, labels = _palette(splats)
            add("shN", "shN_centroids", centres)
            add("shN", "shN_labels", labels)
        with stage(0.96 if splats.sh_degree else 0.28, 0.99):
            contents = {name: files[name].result() for name in counted(files)}

    with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        # A bare ZipInfo has a fixed date, so the same splats give the same file.
        archive.writestr(zipfile.ZipInfo(META), json.dumps(meta, separators=(",", ":")))
        for name, content in contents.items():
            archive.writestr(zipfile.ZipInfo(name), content)


def _of_all[Item: np.generic](splats: Splats, work: Callable[[Splats], NDArray[Item]]) -> NDArray[Item]:
    return from_blocks(len(splats), lambda block: work(subset(splats, block)))


def _position_levels(splats: Splats) -> tuple[NDArray[np.uint16], dict[str, Any]]:
    def logs(positions: Floats) -> Doubles:
        return np.asarray(np.copysign(np.log1p(np.abs(positions), dtype=np.float64), positions))

    low, high = logs(splats.bounds) if len(splats) else np.zeros((2, 3))
    steps = POSITION_LEVELS / np.where(high > low, high - low, 1)
    levels = _of_all(splats, lambda part: ((logs(part.positions) - low) * steps + 0.5).astype(np.uint16))
    return levels, {"mins": low.tolist(), "maxs": high.tolist()}


def _tagged(splats: Splats) -> Bytes:
    largest, others = smallest_three(splats.rotations)
    return np.column_stack([*nearest_bytes((others.T + 1) * 127.5), FIRST_TAG + largest])


def _turns(splats: Splats) -> Bytes:
    """The exponential map: the axis, scaled so that a half turn has length 1."""
    rotations = splats.rotations
    half_angles = np.arccos(np.abs(rotations[:, :1]).clip(0, 1))
    turns = rotations[:, 1:] * np.copysign(2 / math.pi / np.sinc(half_angles / math.pi), rotations[:, :1])
    return nearest_bytes(NO_TURN + HALF_TURN * turns)


def _coded(values: Floats) -> tuple[dict[str, Any], Bytes]:
    codebook, indices = fit_codebook(values)
    return {"codebook": codebook.tolist()}, indices


def _palette(splats: Splats) -> tuple[dict[str, Any], Bytes, Bytes]:
    """The group's part of meta.json, the palette's image, and each splat's label as a pixel."""
    coefficients = splats.harmonics.shape[1] - 1
    points = splats.harmonics[:, 1:].reshape(len(splats), 3 * coefficients)
    size = min(LARGEST_PALETTE, 1 << max(len(splats).bit_length() - 1, 0))
    with stage(0, 0.01):
        weights = _of_all(splats, _prominence)
    with stage(0.01, 0.98):
        centres, labels = fit_palette(points, weights, size)
    # Fewer distinct values take fewer bits.
    sample = slice(None, None, len(points) // LARGEST_PALETTE + 1)
    if (errors := points[sample] - centres[labels[sample]]).any():
        step = math.sqrt(12 * ROUNDING_SHARE * np.square(errors, dtype=np.float64).mean())
        centres = (np.round(centres / np.float64(step)) * step).astype(np.float32)
    group, indices = _coded(centres)

    # Entries run down the columns, since WebP can predict a pixel from the one above it, of the same coefficient.
    rows = max(1, math.ceil(len(centres) / ENTRIES_PER_ROW))
    image = np.resize(indices, (ENTRIES_PER_ROW, rows, coefficients, 3)).swapaxes(0, 1).reshape(rows, -1, 3)
    labels = labels % rows * ENTRIES_PER_ROW + labels // rows
    group |= {"count": rows * ENTRIES_PER_ROW, "bands": splats.sh_degree}
    return group, image, labels.astype("<u4")[:, None].view(np.uint8)[:, :3]


def _prominence(splats: Splats) -> Floats:
    """How much each splat's colour shows. Size counts for little, since large splats tend to be far away."""
    x, y, z = log_scales(splats).T
    log_areas = x + y + z - np.minimum(np.minimum(x, y), z)
    return np.asarray((splats.opacities + 1 / 255) * np.exp(AREA_EXPONENT * log_areas))


def _square(pixels: Bytes) -> Bytes:
    """Rows (n, channels) as an image whose sides are multiples of four."""
    width = 4 * max(1, math.ceil(math.sqrt(len(pixels)) / 4))
    height = 4 * max(1, math.ceil(len(pixels) / width / 4))
    padded = np.pad(pixels, ((0, width * height - len(pixels)), (0, 0)), constant_values=255)
    return padded.reshape(height, width, -1)


def _webp(pixels: Bytes) -> bytes:
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, WebPImagePlugin.WebPImageFile.format, lossless=True, exact=True, **EFFORT)
    return stream.getvalue()
