"""Between the numbers in a file and splats that are safe to draw."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..settings import MOST_SPLATS
from ..splats import Bytes, Doubles, Splats
from ..splats.blocks import LONG_BLOCK_ROWS, for_each_block
from ..splats.progress import counted, stage
from ..splats.subsets import Mask, subset
from ..splats.transform import joined, transformed

type Note = Callable[[str], None]
type Fill = Callable[[slice, Splats], Mask | None]

LOG_SCALE_LIMIT = 40.0  # a variance then stays within float32
MOST_COPIES = 100_000  # of all instanced sets together, each of which is transformed by itself


def check_count(path: Path, count: int) -> None:
    if count > MOST_SPLATS:
        raise InputError(f"{path}: has {count:,} splats, and the limit is {MOST_SPLATS:,}")


def check_copies(path: Path, count: int) -> None:
    if count > MOST_COPIES:
        raise InputError(f"{path}: has {count:,} instances of splats, and the limit is {MOST_COPIES:,}")


def decoded(path: Path, count: int, sh_degree: int, fill: Fill, note: Note, by_term: bool = False) -> Splats:
    """Splats that `fill` writes a block at a time, mended. It may return which rows it had to clamp itself."""
    check_count(path, count)
    return mended(Splats.unfilled(count, sh_degree, by_term), path, note, fill)


def mended(splats: Splats, path: Path, note: Note, fill: Fill = lambda *_: None) -> Splats:
    """Normalises rotations and clamps what is out of range, in place, and drops the splats that are past that."""
    count = len(splats)
    usable, clamped = np.ones(count, bool), np.zeros(count, bool)

    def mend(block: slice) -> None:
        part = subset(splats, block)
        if (rows := fill(block, part)) is not None:
            clamped[block] = rows
        _mend(part, usable[block], clamped[block])

    for_each_block(count, mend, LONG_BLOCK_ROWS)
    if not usable.all():
        if not usable.any():
            raise InputError(f"{path}: none of its {count:,} splats has finite values")
        note(f"{path.name}: dropped {count - usable.sum():,} of {count:,} splats whose values are not finite")
        splats = subset(splats, usable)
    if total := np.count_nonzero(clamped & usable):
        note(f"{path.name}: clamped values that were out of range in {total:,} of {count:,} splats")
    return splats


def assembled(path: Path, parts: Sequence[tuple[Splats, Sequence[Doubles]]], note: Note) -> Splats:
    """One set from sound parts, each with the maps (4, 4) that place its copies."""
    check_count(path, sum(len(splats) * len(matrices) for splats, matrices in parts))
    check_copies(path, sum(len(matrices) for _, matrices in parts))
    copies = [(splats, matrix) for splats, matrices in parts for matrix in matrices]
    if not all(np.abs(matrix).max() < math.exp(LOG_SCALE_LIMIT) for _, matrix in copies):
        raise InputError(f"{path}: has a transform that is not finite")
    with np.errstate(all="ignore"), stage(0, 0.7):
        whole = joined([transformed(splats, matrix) for splats, matrix in counted(copies)])
    is_moved = len(copies) > 1 or not np.array_equal(copies[0][1], np.eye(4))
    with stage(0.7, 1):
        return mended(whole, path, note) if is_moved else whole


def _mend(splats: Splats, usable: Mask, clamped: Mask) -> None:
    scales, rotations, opacities, harmonics = splats.scales, splats.rotations, splats.opacities, splats.harmonics
    lengths = np.sqrt(np.asarray(sum((rotations * rotations).T)))
    unturned = ~(np.isfinite(lengths) & (lengths > 1e-18))
    rotations /= lengths[:, None]
    rotations[unturned] = 1, 0, 0, 0
    usable &= ~np.isnan(opacities)
    clamped |= unturned | (opacities < 0) | (opacities > 1)
    opacities.clip(0, 1, out=opacities)

    # Tests along short rows are slow, so only a block with a flaw pays for them.
    largest = math.exp(LOG_SCALE_LIMIT)
    if not (0 <= scales.min() <= scales.max() <= largest and np.isfinite(splats.positions).all()):
        clamped |= (scales < 0).any(1)
        usable &= (np.abs(scales, out=scales) <= largest).all(1) & np.isfinite(splats.positions).all(1)
    if not np.isfinite(harmonics).all():
        usable &= np.isfinite(harmonics[:, 0]).all(1)
        clamped |= ~np.isfinite(harmonics).all((1, 2))
        np.nan_to_num(harmonics, copy=False, posinf=0, neginf=0)


def nearest_bytes(values: NDArray[Any]) -> Bytes:
    return np.asarray(np.rint(values).clip(0, 255), np.uint8)
