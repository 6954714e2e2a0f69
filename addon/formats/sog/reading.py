"""SOG versions 1 to 3."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...splats import Bytes, Doubles, Floats, Splats
from ..packing import from_smallest_three
from ..ply_tables import blocks
from .bundle import Bundle, opened
from .layout import ENTRIES_PER_ROW, FIRST_TAG, HALF_TURN, META, NO_TURN, OPAQUE, POSITION_LEVELS

FILE_COUNTS = {"means": 2, "quats": 1, "scales": 1, "sh0": 1, "shN": 2}
DEGREE_BY_WIDTH = {ENTRIES_PER_ROW * degree * (degree + 2): degree for degree in (1, 2, 3, 4)}
# A flat image of any size takes a few bytes, where a real splat takes about ten.
FREE_SPLATS = 4_000_000  # more than this need a stored byte each
SPARE_PIXELS = 1 << 22
LARGEST_PALETTE = 1 << 18  # unless there are more splats than this
LOG_LIMIT = 40.0  # a variance then stays within float32


def read_sog(path: Path, note: Callable[[str], None] = lambda _: None) -> Splats:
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
        low, high, quats, scales, colours, *palette = _images(bundle, names, count)

    harmonics = _harmonics(tables["shN"][0], *palette, version, path) if palette else np.empty((count, 1, 3), "f4")
    extras = meta.get("extras")
    origin, up = _vector(extras, "offset"), _vector(extras, "up")
    splats = Splats(
        positions=np.empty((count, 3), np.float32),
        scales=np.empty((count, 3), np.float32),
        rotations=np.empty((count, 4), np.float32),
        opacities=tables["opacity"].clip(0, 1).take(colours[:, 3]),
        harmonics=harmonics,
        origin=origin,
        antialiased=meta.get("model") == "antialiased",
        up=up / length if 0 < (length := math.hypot(*up)) < math.inf else None,
    )
    for block in blocks(count):
        levels = high[block].astype(np.uint16) << 8 | low[block]
        for axis in range(3):
            splats.positions[block, axis] = tables["means"][axis].take(levels[:, axis])
            splats.scales[block, axis] = tables["scales"][axis].take(scales[block, axis])
            harmonics[block, 0, axis] = tables["sh0"][axis].take(colours[block, axis])
        splats.rotations[block] = _from_turns(quats[block]) if version == 3 else _from_tagged(quats[block])
    if clamped := np.count_nonzero(colours[:, 3] > OPAQUE if version == 3 else quats[:, 3] < FIRST_TAG):
        note(f"{path.name}: clamped values that were out of range in {clamped:,} of {count:,} splats")
    return splats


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
        tables["scales"] = np.exp(tables["scales"].clip(-LOG_LIMIT, LOG_LIMIT))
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
    sizes = [(count, 2 * count + SPARE_PIXELS)] * len(names)
    if has_palette := len(names) == sum(FILE_COUNTS.values()):
        sizes[-2] = 0, max(DEGREE_BY_WIDTH) * (max(LARGEST_PALETTE, count) // ENTRIES_PER_ROW + 1)
    images = [bundle.image(name, *size) for name, size in zip(names, sizes, strict=True)]
    if has_palette and images[-2].width not in DEGREE_BY_WIDTH:
        raise InputError(f"{bundle.path}: its palette's width, {images[-2].width}, fits no SH degree from 1 to 4")
    with ThreadPoolExecutor() as pool:
        decoded = list(pool.map(bundle.pixels, names, images))
    rows = [pixels.reshape(-1, 4)[:count] for pixels in decoded]
    return [*rows[:-2], decoded[-2], rows[-1]] if has_palette else rows


def _harmonics(table: Floats, centres: Bytes, labels: Bytes, version: int, path: Path) -> Floats:
    """With room for the constant term."""
    entries = centres.reshape(len(centres) * ENTRIES_PER_ROW, -1, 4)[..., :3]
    indices = labels.view("<u4")[:, 0] & (0xFFFFFF if version == 3 else 0xFFFF)
    if indices.max(initial=0) >= len(entries):
        raise InputError(f"{path}: is damaged: its labels point past the end of its palette")
    palette: Floats = table[np.pad(entries, ((0, 0), (1, 0), (0, 0)))]
    return palette.take(indices, 0)


def _from_tagged(pixels: Bytes) -> Floats:
    rotations = from_smallest_three(pixels[:, 3] - FIRST_TAG, pixels[:, :3] / np.float32(127.5) - 1)
    rotations[pixels[:, 3] < FIRST_TAG] = 1, 0, 0, 0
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
