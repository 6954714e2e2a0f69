"""What the rest of the code needs from a machine that runs the kernels."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch

from .launch import Launch
from .source import Shape

type Program = Callable[[], None]


class DeviceError(Exception):
    """The kernels cannot run on this device. The message says why."""


@dataclass(frozen=True)
class Grain:
    """How finely work is divided, so that the whole machine has some."""

    cuts: int  # the tile lists are cut into at most this many more segments
    shortest_segment: int  # in pairs
    sort_chunks: int  # at most
    shortest_chunk: int  # in keys
    patch_height: int  # of the loss's patches


class Device(ABC):
    description: str
    memory: torch.device
    shape: Shape
    grain: Grain

    @abstractmethod
    def record(self, launches: Sequence[Launch]) -> Program:
        """The launches as one call, which may be repeated. It is ordered with torch's work, and need not wait."""

    @abstractmethod
    def free_bytes(self) -> int:
        """How much more can be allocated without paging."""

    def run(self, launches: Sequence[Launch]) -> None:
        """For launches that will not be repeated."""
        self.record(launches)()

    def synchronize(self) -> None:  # noqa: B027
        """Waits for all work so far."""

    def release_cache(self) -> None:  # noqa: B027
        """Gives back memory that torch kept for later."""

    def lift_memory_limit(self) -> None:  # noqa: B027
        """Undoes any limit that `free_bytes` has set."""

    def groups(self, count: int) -> int:
        """How many sets of lanes hold `count` values."""
        return -(-count // self.shape.lanes)

    def empty(self, *size: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        return torch.empty(size, dtype=dtype, device=self.memory)

    def zeros(self, *size: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
        return torch.zeros(size, dtype=dtype, device=self.memory)

    def runnable(self, launches: Sequence[Launch]) -> list[Launch]:
        """The launches that have work. A pointer into another device's memory is caught here, before it crashes."""
        for launch in launches:
            if any(tensor.device != self.memory for tensor in launch.tensors):
                raise TypeError(f"{launch.kernel}: a tensor is not on {self.memory}")
        return [launch for launch in launches if launch.items]
