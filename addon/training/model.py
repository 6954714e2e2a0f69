"""The splats being trained, with the optimiser's state."""

from dataclasses import dataclass

import torch

from ..raster import Device
from ..raster.source import constant
from ..raster.table import POSITION, Table, field_count

MORTON_BITS = 10  # for each axis


@dataclass(eq=False)
class Model:
    """A table that is None counts as zeros. So the model is whole at every moment, also if memory runs out."""

    device: Device
    parameters: Table
    moments: Table | None = None  # packed: see kernels/update.cu
    statistics: Table | None = None  # since density control last ran

    @classmethod
    def of(cls, parameters: Table, device: Device) -> "Model":
        model = cls(device, parameters)
        everything = torch.arange(parameters.count, device=device.memory)
        model.rebuild(everything, fresh=everything < 0)
        return model

    def is_consistent(self, sh_degree: int) -> bool:
        """The kernels trust the tables' sizes."""
        fields = field_count(sh_degree)
        expected = (self.parameters, fields), (self.moments, fields), (self.statistics, constant("STATISTICS"))
        return all((table.count, table.fields) == (self.parameters.count, size) for table, size in expected if table)

    def rebuild(self, sources: torch.Tensor, fresh: torch.Tensor) -> torch.Tensor:
        """Makes splat i a copy of splat sources[i], without its moments if fresh[i]. Returns where each ended up.

        Splats that are close in space are put close in the tables, so that groups of lanes are culled together.
        """
        moments, self.statistics = self.moments, None
        # Memory peaks here, with three tables, so the indices are few and narrow.
        order = morton_order(self.parameters.rows(POSITION)[sources]).int()
        sources, fresh = sources.int()[order], fresh[order]
        self.parameters, self.moments = self.parameters.reordered(sources, self.device), None
        if moments:
            self.moments = moments.reordered(sources.masked_fill_(fresh, -1), self.device)
        del moments
        places = torch.empty(len(order), dtype=torch.int64, device=order.device)
        places[order] = torch.arange(len(order), device=order.device)
        return places


def morton_order(positions: torch.Tensor) -> torch.Tensor:
    """The order along a space-filling curve. Its cells follow quantiles, since far outliers would stretch a grid."""
    if not len(positions):
        return torch.zeros(0, dtype=torch.int64, device=positions.device)
    cells = 1 << MORTON_BITS
    sample = positions[:: max(1, len(positions) // (8 * cells))].nan_to_num().sort(0).values
    edges = sample[torch.arange(1, cells, device=positions.device) * len(sample) // cells]
    cell = torch.searchsorted(edges.T.contiguous(), positions.T.contiguous(), out_int32=True)
    spread = torch.tensor([int(f"{index:b}", 8) for index in range(cells)], dtype=torch.int32).to(positions.device)
    return (spread[cell[0]] | spread[cell[1]] << 1 | spread[cell[2]] << 2).argsort(stable=True)
