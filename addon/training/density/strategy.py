"""What the training loop asks of a way to control density, and what those ways share."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import torch

from ...raster.source import constant
from ..model import Model


@dataclass(frozen=True)
class Moment:
    """Where training stands when density control runs."""

    step: int
    total_steps: int
    extent: float
    pixels: float  # of a photo at full size
    most_splats: int
    seed: int


class Strategy(Protocol):
    needs_tug: ClassVar[bool]  # the statistics that make the blend's gradient dearer

    def schedule(self, total_steps: int) -> range:
        """The steps after which it runs."""

    def apply(self, model: Model, moment: Moment) -> None: ...


def statistic(model: Model, name: str) -> torch.Tensor:
    """One of the fields that kernels/update.cu keeps."""
    assert model.statistics
    return model.statistics.rows(slice(constant(name), constant(name) + 1))[:, 0]


def rotated(quaternions: torch.Tensor, vectors: torch.Tensor) -> torch.Tensor:
    real, imaginary = torch.nn.functional.normalize(quaternions).tensor_split([1], dim=1)
    return vectors + 2 * torch.cross(imaginary, torch.cross(imaginary, vectors, dim=1) + real * vectors, dim=1)
