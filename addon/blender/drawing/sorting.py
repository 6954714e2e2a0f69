"""Puts the slots' entries in order of depth, leaving out the culled."""

import logging
from typing import Protocol

import gpu
import numpy as np
from numpy.typing import ArrayLike

from ...splats import Floats
from . import shaders
from .slots import DEFINES, DIGITS, ROW, SLOT_TAG, Slots, rows_for

KEY_BITS = 24
CULLED = -1

log = logging.getLogger(__name__)


class Sorter(Protocol):
    def sort(self, slots: Slots, count: int) -> int:
        """Sorts `slots.entries` stably, sets `slots.survivors`, and returns a number no smaller than that."""


class DeviceSorter:
    """A radix sort that never makes Python wait. See glsl/sort.glsl."""

    def __init__(self) -> None:
        self._count = _compile("COUNT", "source", "tallies")
        self._scan = _compile("SCAN", "tallies", "totals")
        self._scatter = _compile("SCATTER", "source", "target", "tallies", "totals")

    def sort(self, slots: Slots, count: int) -> int:
        rows = rows_for(count)
        for shift in range(0, KEY_BITS, 8):
            source, target, tallies, totals = slots.entries, slots.spare_entries, slots.tallies, slots.totals
            for shader, groups, images in (
                (self._count, rows, {"source": source, "tallies": tallies}),
                (self._scan, DIGITS, {"tallies": tallies, "totals": totals}),
                (self._scatter, rows, {"source": source, "target": target, "tallies": tallies, "totals": totals}),
            ):
                shader.bind()
                shader.uniform_int("shift", shift)
                shader.uniform_int("slot_count", count)
                shader.image("survivors", slots.survivors)
                for name, texture in images.items():
                    shader.image(name, texture)
                gpu.compute.dispatch(shader, groups, 1, 1)
            slots.entries, slots.spare_entries = target, source
        gpu.shader.unbind()  # as in shaders.state
        return count


class HostSorter:
    """Reads the keys back and sorts them with NumPy."""

    def sort(self, slots: Slots, count: int) -> int:
        entries = _read_entries(slots)
        ordered = _in_order(entries[:count])
        entries[: len(ordered)] = ordered
        _write_entries(slots, entries)
        slots.survivors = shaders.texture_of(_entries([0], [len(ordered)])[None], "RG32F")
        return max(len(ordered), 1)  # without a draw, the projection's textures would stay bound


def checked_sorter() -> Sorter:
    """The device's sort if it passes a trial. Its shared memory rests on something Blender does not document."""
    try:
        sorter = DeviceSorter()
        if sorts_correctly(sorter, 5 * ROW + 77):
            return sorter
        log.warning("The GPU sorts splats wrongly, so NumPy will sort them")
    except Exception as error:  # what a failed compile raises
        log.warning("The GPU cannot sort splats, so NumPy will: %s", error)
    return HostSorter()


def sorts_correctly(sorter: Sorter, count: int) -> bool:
    """Tries a sorter on keys with many ties and many culled."""
    random = np.random.default_rng(0)
    slots = Slots(count)
    keys = np.append(random.integers(0, 1 << KEY_BITS, 1 + count // 4), [CULLED] * (count // 16))
    entries = _entries(random.choice(keys, slots.rows * ROW), np.arange(slots.rows * ROW))
    _write_entries(slots, entries)
    sorter.sort(slots, count)
    survivors = np.asarray(slots.survivors.read(), np.float32).view(np.int32).item(1) & ~SLOT_TAG
    return np.array_equal(_read_entries(slots)[:survivors], _in_order(entries[:count]))


def _read_entries(slots: Slots) -> Floats:
    return np.asarray(slots.entries.read(), np.float32).reshape(-1, 2)


def _write_entries(slots: Slots, entries: Floats) -> None:
    slots.entries = shaders.texture_of(entries.reshape(-1, ROW, 2), "RG32F")


def _entries(keys: ArrayLike, slots: ArrayLike) -> Floats:
    return np.column_stack([np.asarray(keys, np.float32), (np.asarray(slots, np.int32) | SLOT_TAG).view(np.float32)])


def _in_order(entries: Floats) -> Floats:
    # Key above slot in one integer: NumPy's fastest sort is not stable, and this way it need not be.
    kept = np.ascontiguousarray(entries[entries[:, 0] != CULLED, ::-1])
    kept.view(np.int64).sort(axis=0)
    return kept[:, ::-1]


def _compile(stage: str, *images: str) -> gpu.types.GPUShader:
    info = shaders.describe({**DEFINES, stage: 1}, shift="INT", slot_count="INT")
    for slot, name in enumerate(("survivors", *images)):
        kind = ("RG32F", "FLOAT_2D") if name in {"survivors", "source", "target"} else ("R32UI", "UINT_2D")
        info.image(slot, *kind, name, qualifiers={"READ", "WRITE"})
    # Blender rejects `shared` in the main source.
    info.typedef_source(f"shared uint sums[{DIGITS}]; shared uint masks[{DIGITS * DIGITS // 32}];")
    info.local_group_size(DIGITS, 1, 1)
    info.compute_source(shaders.source("slots", "sort"))
    return gpu.shader.create_from_info(info)
