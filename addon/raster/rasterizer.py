"""The buffers and launches that turn a table of splats into a picture, and its gradient back into the splats'."""

from functools import cached_property
from typing import Any

import torch

from .canvas import Canvas
from .device import Device, Program
from .launch import Launch, Structs
from .sort import radix_sort
from .source import constant
from .table import Table

DEPTH_BITS = 31  # of a positive float
MOST_PAIRS = 2**30  # keeps sums of positions within an int
BYTES_PER_PAIR = 16  # a tile and a splat, and the sort's spare for each
GUESSED_PAIRS_PER_SPLAT = 4  # until a picture has shown how many there are
PAIR_HEADROOM = 2  # views differ, and training adds splats


class Rasterizer:
    """Draws `parameters` through `view` onto `canvas`. All three may change between runs of the same launches.

    Nothing here waits for the device, so the buffers of splat-tile pairs can turn out too small. Then the picture is
    empty, and so is every later one, until `recover` has been called.

    `depth_limit` needs `with_depth`, and has the shape of one of the canvas's planes.
    """

    def __init__(
        self,
        device: Device,
        parameters: Table,
        view: Structs,
        canvas: Canvas,
        *,
        with_depth: bool = False,
        depth_limit: torch.Tensor | None = None,
        pair_capacity: int | None = None,
    ) -> None:
        self.device, self.parameters, self.view, self.canvas = device, parameters, view, canvas
        self.depth_limit = depth_limit
        self.counts = Structs.zeros("Counts", device.memory)
        self._recorded: Program | None = None
        self._variant = "_with_depth" if with_depth else ""
        self._groups = device.groups(parameters.count)
        self._slots = max(1, self._groups) * device.shape.lanes
        self._footprints = device.empty(self._slots, constant("RECORD_SIZE"))
        self._tile_counts, self._depth_keys, self._seen_bits = (self._ints(self._slots) for _ in range(3))
        self._build(pair_capacity or GUESSED_PAIRS_PER_SPLAT * parameters.count + canvas.tiles)

    def _ints(self, *size: int) -> torch.Tensor:
        return self.device.empty(*size, dtype=torch.int32)

    def _build(self, pair_capacity: int) -> None:
        self.pair_capacity = pair_capacity
        ordering, by_depth = self._order_by_depth()
        binning, self.lists = self._bin(by_depth)
        self.forward = [self._project(), *ordering, *binning, *self._blend()]

    def recover(self) -> bool:
        """Waits for the device. If the pairs did not fit, makes new launches with room for them and says so."""
        needed = int(self.counts.number("overflow"))
        if not needed:
            return False
        most = self._most_pairs()
        if needed > most:
            raise MemoryError(f"{needed:,} pairs of a splat and a tile do not fit in memory")
        self.forward, self.lists, self._recorded = [], {}, None
        self._build(min(most, PAIR_HEADROOM * needed))
        self.counts.number("overflow").zero_()
        return True

    def capacity_to_come(self) -> int:
        """Waits for the device: room for somewhat more pairs than the fullest picture so far has had."""
        return min(self._most_pairs(), PAIR_HEADROOM * int(self.counts.number("most_pairs")) + self.canvas.tiles)

    def _most_pairs(self) -> int:
        return min(MOST_PAIRS, self.pair_capacity + self.device.free_bytes() // BYTES_PER_PAIR)

    def draw(self, again_soon: bool = False) -> None:
        """Runs the forward launches and waits for a whole picture. Recording them pays if they run `again_soon`."""
        while True:
            if again_soon:
                self._recorded = self._recorded or self.device.record(self.forward)
                self._recorded()
            else:
                self.device.run(self.forward)
            if not self.recover():
                return

    def _project(self) -> Launch:
        return Launch(
            "project",
            self._groups,
            view=self.view,
            parameters=self.parameters.values,
            fields=self.parameters.fields,
            splats=self.parameters.count,
            footprints=self._footprints,
            tile_counts=self._tile_counts,
            depth_keys=self._depth_keys,
            seen_bits=self._seen_bits,
        )

    def _order_by_depth(self) -> tuple[list[Launch], torch.Tensor]:
        count = self._ints(1).fill_(self.parameters.count)
        result = radix_sort(self.device, self._depth_keys, None, count, DEPTH_BITS, self.counts.number("visible"))
        return result.launches, result.values

    def _bin(self, by_depth: torch.Tensor) -> tuple[list[Launch], dict[str, Any]]:
        device, counts, cuts = self.device, self.counts, self.device.grain.cuts
        columns = constant("GROUPS_PER_ROW")
        rows = -(-self._groups // columns)
        groups, row_totals, row_starts = self._ints(rows, columns), self._ints(rows), self._ints(rows)
        pair_tiles, pair_splats = self._ints(self.pair_capacity), self._ints(self.pair_capacity)
        by_tile = radix_sort(device, pair_tiles, pair_splats, counts.number("pairs"), self.canvas.tiles.bit_length())
        tile_groups = device.groups(self.canvas.tiles + 1)
        tile_starts = self._ints(tile_groups * device.shape.lanes)

        in_order = {"counts": counts, "by_depth": by_depth, "tile_counts": self._tile_counts}
        shared = {"view": self.view, "footprints": self._footprints}
        starts = {"group_starts": groups, "row_starts": row_starts}
        limits = {"capacity": self.pair_capacity, "cuts": cuts, "shortest_segment": device.grain.shortest_segment}
        tiles = {"counts": counts, "pair_tiles": by_tile.keys, "tile_starts": tile_starts}
        pairs = {"pair_tiles": pair_tiles, "pair_splats": pair_splats}
        launches = [
            Launch("count_pairs", rows * columns, **in_order, group_pairs=groups),
            Launch("scan_rows", rows, table=groups, columns=columns, totals=row_totals),
            Launch("total_pairs", 1, counts=counts, row_totals=row_totals, row_starts=row_starts, rows=rows, **limits),
            Launch("list_pairs", self._groups, **in_order, **shared, **starts, **pairs),
            *by_tile.launches,
            Launch("find_tile_starts", tile_groups, **tiles),
        ]
        cut_pictures = device.empty(cuts, constant("PLANES"), device.shape.tile_height, device.shape.tile_width)
        return launches, shared | tiles | {"pair_splats": by_tile.values, "cuts": cuts, "cut_pictures": cut_pictures}

    @property
    def _segments(self) -> int:
        return self.device.grain.cuts + self.canvas.tiles

    def _blend(self) -> list[Launch]:
        canvas, shape = self.canvas, self.device.shape
        arguments = {"lists": self.lists, "picture": canvas.picture, "strides": canvas.strides}
        blocks = canvas.tiles * shape.tile_width * shape.tile_height // shape.lanes
        return [
            Launch(f"blend{self._variant}", self._segments, **arguments, depth_limit=self.depth_limit),
            Launch(f"join_segments{self._variant}", blocks, **arguments, depth_limit=None),
        ]

    @cached_property
    def _footprint_gradients(self) -> torch.Tensor:
        return torch.zeros_like(self._footprints)

    def blend_gradient(self, with_statistics: bool = False) -> Launch:
        """From the canvas's gradient to the footprints', which a launch given `seen_splats` must then use up."""
        return Launch(
            "blend_gradient_with_statistics" if with_statistics else f"blend_gradient{self._variant}",
            self._segments,
            lists=self.lists,
            picture=self.canvas.picture,
            picture_gradient=self.canvas.gradient,
            strides=self.canvas.strides,
            footprint_gradients=self._footprint_gradients,
        )

    def seen_splats(self) -> dict[str, Any]:
        """The `SeenSplats` of kernels/projection_gradient.cuh."""
        return {
            "view": self.view,
            "seen_bits": self._seen_bits,
            "footprint_gradients": self._footprint_gradients,
            "fields": self.parameters.fields,
        }

    def backward(self, gradients: torch.Tensor) -> list[Launch]:
        """From the canvas's gradient to the parameters', in a table that holds zeros."""
        tables = {"parameters": self.parameters.values, "gradients": gradients}
        return [self.blend_gradient(), Launch("project_gradient", self._groups, seen=self.seen_splats(), **tables)]
