"""SOG versions 1 to 3."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...splats import Bytes, Doubles, Floats, Splats
from ...splats.blocks import in_parallel
from ..packing import from_smallest_three
from ..values import LOG_SCALE_LIMIT, Note, check_count, decoded
from .bundle import Bundle, opened
from .layout import ENTRIES_PER_ROW, FIRST_TAG, HALF_TURN, META, NO_TURN, OPAQUE, POSITION_LEVELS

FILE_COUNTS = {"means": 2, "quats": 1, "scales": 1, "sh0": 1, "shN": 2}
DEGREE_BY_WIDTH = {ENTRIES_PER_ROW * degree * (degree + 2): degree for degree in (1, 2, 3, 4)}
# A flat image of any size takes a few bytes, where a real splat takes about ten.
FREE_SPLATS = 4_000_000  # more than this need a stored byte each
SPARE_PIXELS = 1 << 22
LARGEST_PALETTE = 1 << 18  # unless there are more splats than this


def read_sog(path: Path, note: Note = lambda _: None) -> Splats:
    """The splats in a .sog, or in a folder given by its own path or its meta.json. `note` is told of repairs."""
    with opened(path) as bundle:
        meta = bundle.meta()
        if not isinstance(meta, dict) or "means" not in meta:
            raise InputError(f"{path}: is not a SOG: its JSON has no 'means'")
        if (version := meta.get("version", 1)) not in (1, 2, 3):
            raise InputError(f"{path}: is SOG version {version!r:.20}; versions 1 to 3 can be read")
        try:
            count = meta["means"]["shape"][0] if version == 1 else meta["count"]
            tables, names = _tables(meta, version), _names(meta)
        except (LookupError, TypeError, ValueError, OverflowError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{path}: its {META} is damaged: {cause}") from error
        low, high, quats, scales, colours, *rest = _images(bundle, names, count)

    palette = _palette(tables["shN"][0], rest[0]) if rest else np.zeros((1, 1, 3), np.float32)
    labels = rest[1].view("<u4")[:, 0] & (0xFFFFFF if version == 3 else 0xFFFF) if rest else np.zeros(count, np.uint32)
    if labels.max(initial=0) >= len(palette):
        raise InputError(f"{path}: is damaged: its labels point past the end of its palette")

    def fill(block: slice, splats: Splats) -> None:
        palette.take(labels[block], 0, splats.harmonics, "clip")  # the default mode would copy twice
        levels = high[block].astype(np.uint16) << 8 | low[block]
        for axis in range(3):
            splats.positions[:, axis] = tables["means"][axis].take(levels[:, axis])
            splats.scales[:, axis] = tables["scales"][axis].take(scales[block, axis])
            splats.harmonics[:, 0, axis] = tables["sh0"][axis].take(colours[block, axis])
        splats.opacities[:] = tables["opacity"].take(colours[block, 3])
        splats.rotations[:] = _from_turns(quats[block]) if version == 3 else _from_tagged(quats[block])

    origin, up = (_vector(meta.get("extras"), name) for name in ("offset", "up"))
    return replace(
        decoded(path, count, math.isqrt(palette.shape[1]) - 1, fill, note),
        origin=origin,
        antialiased=meta.get("model") == "antialiased",
        up=up / math.hypot(*up) if up.any() else None,
    )


def _names(meta: Any) -> list[str]:
    names = []
    for group, count in FILE_COUNTS.items():
        if group != "shN" or meta.get(group):
            files = meta[group]["files"]
            if not isinstance(files, list) or [type(name) for name in files] != [str] * count:
                raise ValueError(f"'{group}' should name {count} of the images")
            names += files
    return names


def _tables(meta: Any, version: int) -> dict[str, Floats]:
    """The value of every level that can be stored: (channels, levels), and (256,) for opacity."""
    with np.errstate(all="ignore"):
        logs = _ramps(meta["means"], 3, POSITION_LEVELS + 1)
        tables = {"means": np.sign(logs) * np.expm1(np.abs(logs))}
        for group, channels in ("scales", 3), ("sh0", 4), ("shN", 1):
            if group != "shN" or meta.get(group):
                tables[group] = _ramps(meta[group], channels, 256) if version == 1 else _codebook(meta[group], channels)
        tables["scales"] = np.exp(tables["scales"].clip(-LOG_SCALE_LIMIT, 2 * LOG_SCALE_LIMIT))
        alphas = np.arange(256)
        opacities = 1 / (1 + np.exp(-tables["sh0"][3])), alphas / 255, (alphas / OPAQUE) ** 2
        singles = {name: table.astype(np.float32) for name, table in tables.items()}
    if flawed := [name for name, table in singles.items() if not np.isfinite(table).all()]:
        raise ValueError(f"the values of '{flawed[0]}' are not finite")
    return singles | {"opacity": opacities[int(version) - 1].astype(np.float32)}


def _ramps(group: Any, channels: int, levels: int) -> Doubles:
    low, high = (np.array(group[end], np.float64).reshape(channels) for end in ("mins", "maxs"))
    return np.linspace(low, high, levels, axis=1)


def _codebook(group: Any, channels: int) -> Doubles:
    book = np.array(group["codebook"], np.float64)
    if book.shape != (256,):
        raise ValueError("a codebook should hold 256 numbers")
    if np.isnan(book[0]):  # JSON's null, which some writers leave for minus infinity
        book[0] = book[1]
    return np.tile(book, (channels, 1))


def _images(bundle: Bundle, names: list[str], count: Any) -> list[Bytes]:
    """RGBA pixels: (count, 4), but (height, width, 4) for the palette."""
    if type(count) is not int or not 0 <= count <= max(FREE_SPLATS, sum(map(bundle.stored_size, set(names)))):
        raise InputError(f"{bundle.path}: claims {count!r:.20} splats, which its images cannot hold")
    check_count(bundle.path, count)
    sizes = [(count, 2 * count + SPARE_PIXELS)] * len(names)
    if has_palette := len(names) == sum(FILE_COUNTS.values()):
        sizes[-2] = 0, max(DEGREE_BY_WIDTH) * (max(LARGEST_PALETTE, count) // ENTRIES_PER_ROW + 1)
    images = [bundle.image(name, *size) for name, size in zip(names, sizes, strict=True)]
    if has_palette and images[-2].width not in DEGREE_BY_WIDTH:
        raise InputError(f"{bundle.path}: its palette's width, {images[-2].width}, fits no SH degree from 1 to 4")
    pixels = list(in_parallel(lambda pair: bundle.pixels(*pair), zip(names, images, strict=True)))
    rows = [image.reshape(-1, 4)[:count] for image in pixels]
    return [*rows[:-2], pixels[-2], rows[-1]] if has_palette else rows


def _palette(table: Floats, image: Bytes) -> Floats:
    """(entries, k, 3), with room for the constant term."""
    entries = image.reshape(len(image) * ENTRIES_PER_ROW, -1, 4)[..., :3]
    return table[np.pad(entries, ((0, 0), (1, 0), (0, 0)))]


def _from_tagged(pixels: Bytes) -> Floats:
    rotations = from_smallest_three(pixels[:, 3] - FIRST_TAG, (pixels[:, :3] / 127.5 - 1).astype(np.float32))
    rotations[pixels[:, 3] < FIRST_TAG] = 0  # to be mended, and counted
    return rotations


def _from_turns(pixels: Bytes) -> Floats:
    """From the exponential map: the axis, scaled so that a half turn has length 1."""
    turns = (pixels.T[:3].astype(np.float32, order="C") - NO_TURN) / HALF_TURN
    lengths = np.sqrt(np.einsum("in,in->n", turns, turns))
    return np.vstack([np.cos(math.pi / 2 * lengths), turns * (math.pi / 2 * np.sinc(lengths / 2))]).T


def _vector(extras: Any, name: str) -> Doubles:
    """Zero unless it is there and sound: other programs keep whatever they like in `extras`."""
    match extras.get(name) if isinstance(extras, dict) else None:
        case [int() | float(), int() | float(), int() | float()] as vector if all(abs(x) < 1e300 for x in vector):
            return np.array(vector, np.float64)
    return np.zeros(3)
