"""The stages of a step, the least work that each must do, and how fast a device does such work."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from splatsmith.addon.raster import Device
from splatsmith.addon.raster.launch import Launch
from splatsmith.addon.raster.source import struct

from .timing import seconds_each

WORD = 4
GEOMETRY_FIELDS = 11
FOOTPRINT = 10 * WORD
SORT_PASS = 4 * WORD  # a key and a value, read and written, for each 8 bits of the key
BLUR = 2 * 11  # multiply-adds of a separable window


@dataclass(frozen=True)
class Sizes:
    """Of one step."""

    splats: int
    visible: int
    pairs: int
    pixels: int
    tile_pixels: int
    harmonics: int  # numbers in use for each splat

    @property
    def tile_passes(self) -> int:
        return math.ceil(math.log2(self.pixels / self.tile_pixels + 1) / 8)


@dataclass(frozen=True)
class Stage:
    name: str
    kernels: tuple[str, ...]
    bytes_moved: Callable[[Sizes], int]
    operations: Callable[[Sizes], int] = lambda sizes: 0  # a multiply-add, an exponential or a comparison is one


SORT = ("count_digits", "scan_rows", "move_by_digit")
STAGES = (
    Stage(
        "project",
        ("begin_step", "project"),
        lambda n: n.splats * GEOMETRY_FIELDS * WORD + n.visible * (n.harmonics * WORD + FOOTPRINT),
        lambda n: n.visible * (150 + 2 * n.harmonics),
    ),
    Stage("sort by depth", SORT, lambda n: n.splats * WORD + n.visible * 4 * SORT_PASS),
    Stage(
        "list pairs",
        ("count_pairs", "scan_rows", "total_pairs", "list_pairs"),
        lambda n: n.visible * FOOTPRINT + n.pairs * 2 * WORD,
    ),
    Stage("sort by tile", (*SORT, "find_tile_starts"), lambda n: n.pairs * n.tile_passes * SORT_PASS),
    # Both blends are charged for every listed pair, although a saturated tile stops early.
    Stage(
        "blend",
        ("blend", "join_segments"),
        lambda n: n.pairs * WORD + n.visible * FOOTPRINT + n.pixels * 4 * WORD,
        lambda n: n.pairs * n.tile_pixels * 11,
    ),
    Stage(
        "loss",
        ("pair_pixels", "score_pixels"),
        lambda n: 3 * n.pixels * (WORD + 1),
        lambda n: 3 * n.pixels * (4 * BLUR + 25),
    ),
    Stage("loss gradient", ("loss_gradient",), lambda n: 3 * n.pixels * WORD, lambda n: 3 * n.pixels * (3 * BLUR + 6)),
    Stage(
        "blend gradient",
        ("blend_gradient", "blend_gradient_with_statistics"),
        lambda n: n.pairs * WORD + n.visible * 2 * FOOTPRINT + n.pixels * 7 * WORD,
        lambda n: n.pairs * n.tile_pixels * 25,
    ),
    # A parameter and a word of moments, each read and written, for the visible splats alone.
    Stage(
        "update",
        ("update",),
        lambda n: n.visible * (FOOTPRINT + (GEOMETRY_FIELDS + n.harmonics) * 4 * WORD),
        lambda n: n.visible * (400 + 12 * (GEOMETRY_FIELDS + n.harmonics)),
    ),
)


def by_stage(launches: Sequence[Launch]) -> list[list[Launch]]:
    """The launches of each of STAGES, in their order. A kernel that is not listed counts with the one before it."""
    groups: list[list[Launch]] = [[] for _ in STAGES]
    current = 0
    for launch in launches:
        current = next((i for i in range(current, len(STAGES)) if launch.kernel in STAGES[i].kernels), current)
        groups[current].append(launch)
    return groups


def sizes_of(launches: Sequence[Launch], device: Device) -> Sizes | None:
    """Of the step that these launches last ran; None if an overflow made it void."""
    named = {launch.kernel: launch for launch in launches}
    view, counts = _argument(named["project"], "view", "View"), _argument(named["total_pairs"], "counts", "Counts")
    if counts["overflow"]:
        return None
    return Sizes(
        splats=int(named["project"].arguments["splats"][0]),
        visible=int(counts["visible"]),
        pairs=int(counts["pairs"]),
        pixels=int(view["width"]) * int(view["height"]),
        tile_pixels=device.shape.tile_width * device.shape.tile_height,
        harmonics=3 * (int(view["sh_degree"]) + 1) ** 2,
    )


def _argument(launch: Launch, name: str, kind: str) -> Any:
    memory = next(tensor for tensor in launch.tensors if tensor.data_ptr() == launch.arguments[name][0])
    return memory.cpu().numpy().view(struct(kind).dtype)[0]


def peak_rates(device: Device) -> tuple[float, float]:
    """Bytes a second of a copy too large for any cache, and float32 multiply-adds a second of a matrix product."""
    words, side = (2**28, 8192) if device.memory.type == "cuda" else (2**25, 1024)
    source, target = device.empty(words).fill_(1), device.empty(words)
    matrix, product = device.empty(side, side).normal_(), device.empty(side, side)
    torch.set_float32_matmul_precision("highest")  # no tensor cores, which the kernels do not use
    return (
        2 * source.nbytes / seconds_each(device, lambda _: target.copy_(source), count=2),
        side**3 / seconds_each(device, lambda _: torch.mm(matrix, matrix, out=product), count=2),
    )
