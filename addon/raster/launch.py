"""A kernel with its arguments, checked against the source and packed the same way for every device."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from .source import NUMBERS, Member, Struct, kernels, struct

TENSOR_TYPES = {"int": torch.int32, "float": torch.float32, "unsigned char": torch.uint8}


@dataclass(frozen=True, eq=False)
class Structs:
    """Structs of the source, in device memory."""

    layout: Struct
    memory: torch.Tensor  # bytes

    @classmethod
    def zeros(cls, name: str, where: torch.device, count: int = 1) -> "Structs":
        layout = struct(name)
        return cls(layout, torch.zeros(count * layout.dtype.itemsize, dtype=torch.uint8, device=where))

    def _bytes_of(self, name: str) -> torch.Tensor:
        return self.memory[self.layout.offset(name) :][: self.layout.members[name].dtype.itemsize]

    def number(self, name: str) -> torch.Tensor:
        """A member of the first struct, sharing its memory."""
        return self._bytes_of(name).view(TENSOR_TYPES[self.layout.members[name].type])

    def part(self, name: str) -> "Structs":
        """A struct inside the first struct, sharing its memory."""
        return Structs(struct(self.layout.members[name].type), self._bytes_of(name))

    def write(self, values: np.ndarray) -> None:
        if values.dtype != self.layout.dtype:
            raise TypeError(f"these are not {self.layout.name} structs")
        self.memory[: values.nbytes].copy_(torch.frombuffer(bytearray(values.tobytes()), dtype=torch.uint8))


class Launch:
    """A kernel to run on `items` items. It keeps its tensors alive, so it can be run again and again."""

    def __init__(self, kernel: str, items: int, /, **arguments: Any) -> None:
        self.kernel = kernel
        self.items = items
        self.tensors: list[torch.Tensor] = []
        layout = kernels()[kernel]
        self.arguments = np.array([self._pack(layout, arguments)], layout.dtype)

    def _pack(self, layout: Struct, values: Mapping[str, Any]) -> tuple[Any, ...]:
        if values.keys() != layout.members.keys():
            raise TypeError(f"{self.kernel}: {layout.name} has {list(layout.members)}, not {list(values)}")
        return tuple(self._pack_member(name, member, values[name]) for name, member in layout.members.items())

    def _pack_member(self, name: str, member: Member, value: Any) -> Any:
        if not member.is_pointer:
            if member.type not in NUMBERS:
                return self._pack(struct(member.type), value)
            if type(value).__name__ == member.type:
                return value
        elif value is None:
            return 0
        elif isinstance(value, Structs) and value.layout.name == member.type:
            return self._address(value.memory)
        elif isinstance(value, torch.Tensor) and value.dtype == TENSOR_TYPES.get(member.type):
            return self._address(value)
        raise TypeError(f"{self.kernel}: {name} must be {member.type}{'*' * member.is_pointer}, not {value!r}")

    def _address(self, tensor: torch.Tensor) -> int:
        if not tensor.is_contiguous():
            raise TypeError(f"{self.kernel}: a tensor of shape {tuple(tensor.shape)} is not contiguous")
        self.tensors.append(tensor)
        return tensor.data_ptr()
