"""Splats as the kernels hold them: table[group][field][lane], so that each field of a group is one load."""

import math
from dataclasses import dataclass

import torch

from ..splats import Splats
from .device import Device
from .launch import Launch
from .source import constant

POSITION = slice(constant("POSITION"), constant("LOG_SCALE"))
LOG_SCALE = slice(constant("LOG_SCALE"), constant("ROTATION"))
ROTATION = slice(constant("ROTATION"), constant("OPACITY_LOGIT"))
OPACITY_LOGIT = slice(constant("OPACITY_LOGIT"), constant("HARMONICS"))
HARMONICS = slice(constant("HARMONICS"), None)
HIGHEST_KERNEL_DEGREE = 3  # of the harmonics in kernels/harmonics.cuh. Files may have more, which is not drawn
SPLATS_AT_ONCE = 2**15  # when a table is filled: keeps the copies on the way small


def field_count(sh_degree: int) -> int:
    return constant("HARMONICS") + 3 * (sh_degree + 1) ** 2


@dataclass(frozen=True, eq=False)
class Table:
    values: torch.Tensor  # (groups, fields, lanes); lanes beyond `count` mean nothing
    count: int

    @classmethod
    def from_rows(cls, rows: torch.Tensor, device: Device) -> "Table":
        """From (n, fields). Differentiable."""
        count, fields = rows.shape
        groups, lanes = device.groups(count), device.shape.lanes
        padded = torch.nn.functional.pad(rows.to(device.memory, torch.float32), (0, 0, 0, groups * lanes - count))
        return cls(padded.view(groups, lanes, fields).transpose(1, 2).contiguous(), count)

    @classmethod
    def zeros(cls, count: int, fields: int, device: Device) -> "Table":
        return cls(device.zeros(device.groups(count), fields, device.shape.lanes), count)

    @property
    def fields(self) -> int:
        return self.values.shape[1]

    @property
    def sh_degree(self) -> int:
        return math.isqrt((self.fields - HARMONICS.start) // 3) - 1

    def on_host(self) -> "Table":
        return Table(self.values.cpu(), self.count)

    def rows(self, fields: slice = slice(None)) -> torch.Tensor:
        """A copy of some fields, (n, fields)."""
        by_splat = self.values[:, fields].transpose(1, 2).clone(memory_format=torch.contiguous_format)
        return by_splat.flatten(0, 1)[: self.count]

    def read(self, splats: torch.Tensor, fields: slice) -> torch.Tensor:
        """Some fields of the splats with these indices, (len(splats), fields)."""
        lanes = self.values.shape[2]
        return self.values[splats // lanes, fields, splats % lanes]

    def write(self, splats: torch.Tensor, fields: slice, rows: torch.Tensor) -> None:
        lanes = self.values.shape[2]
        self.values[splats // lanes, fields, splats % lanes] = rows

    def reordered(self, sources: torch.Tensor, device: Device) -> "Table":
        """A table whose splat i is this one's splat sources[i], or zeros where that is -1."""
        groups, lanes = device.groups(len(sources)), device.shape.lanes
        padded = torch.nn.functional.pad(sources.int(), (0, groups * lanes - len(sources)), value=-1)
        values = device.empty(groups, self.fields, lanes)
        device.run([Launch("reorder", groups, table=self.values, sources=padded, fields=self.fields, reordered=values)])
        return Table(values, len(sources))


def parameter_table(splats: Splats, device: Device) -> Table:
    sh_degree = min(splats.sh_degree, HIGHEST_KERNEL_DEGREE)
    table = Table.zeros(len(splats), field_count(sh_degree), device)
    for first in range(0, len(splats), SPLATS_AT_ONCE):
        part = slice(first, first + SPLATS_AT_ONCE)
        columns = [
            torch.tensor(splats.positions[part]),
            torch.tensor(splats.scales[part]).clamp(min=1e-30).log(),
            torch.tensor(splats.rotations[part]),
            torch.tensor(splats.opacities[part]).logit(eps=1e-7)[:, None],
            torch.tensor(splats.harmonics[part, : (sh_degree + 1) ** 2]).flatten(1),
        ]
        groups = slice(device.groups(part.start), device.groups(part.stop))
        table.values[groups] = Table.from_rows(torch.cat(columns, 1), device).values
    return table


def splats_of(parameters: Table) -> Splats:
    parameters = parameters.on_host()  # the device's memory may be full
    return Splats(
        positions=parameters.rows(POSITION).numpy(),
        scales=parameters.rows(LOG_SCALE).exp().numpy(),
        rotations=torch.nn.functional.normalize(parameters.rows(ROTATION)).numpy(),
        opacities=parameters.rows(OPACITY_LOGIT).sigmoid()[:, 0].numpy(),
        harmonics=parameters.rows(HARMONICS).view(parameters.count, (parameters.sh_degree + 1) ** 2, 3).numpy(),
    )
