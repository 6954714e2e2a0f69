"""The kernels' source, and the constants and structs that it declares.

The source is the only description of a kernel's arguments. What is read from it here is handed back to the compiler
as assertions, so a misreading cannot build.
"""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

KERNELS = Path(__file__).parents[2] / "kernels"

NUMBERS: dict[str, np.dtype[Any]] = {
    "int": np.dtype(np.int32),
    "float": np.dtype(np.float32),
    "unsigned char": np.dtype(np.uint8),
    "Vector<float>": np.dtype((np.float32, 3)),
}
MEMBER = re.compile(r"(?:const )?(?P<type>[\w<> ]+?)(?P<pointer>\*)? (?P<name>\w+)(?:\[(?P<length>\d+)\])?")


@dataclass(frozen=True)
class Member:
    type: str
    is_pointer: bool
    length: int | None  # of an array

    @property
    def dtype(self) -> np.dtype[Any]:
        if self.is_pointer:
            return np.dtype(np.uint64)
        element = NUMBERS[self.type] if self.type in NUMBERS else struct(self.type).dtype
        return np.dtype((element.base, (self.length, *element.shape))) if self.length else element


@dataclass(frozen=True)
class Struct:
    name: str
    members: dict[str, Member]

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype([(name, member.dtype) for name, member in self.members.items()], align=True)

    def offset(self, member: str) -> int:
        assert self.dtype.fields
        return int(self.dtype.fields[member][1])


@cache
def program() -> str:
    """All of kernels/ as one text. Compilers then need no include path, and their caches see every change."""
    included = set()

    def expand(name: str) -> str:
        if name in included:
            return ""
        included.add(name)
        lines = [f'#line 1 "{name}"']
        for number, line in enumerate((KERNELS / name).read_text(encoding="ascii").splitlines(), 1):
            include = re.fullmatch(r'#include "(.+)"', line)
            lines.append(f'{expand(include[1])}\n#line {number + 1} "{name}"' if include else line)
        return "\n".join(lines)

    return expand("all.cu")


@cache
def constant(name: str) -> int:
    (value,) = re.findall(rf"^constexpr int {name} = (-?\w+);", program(), re.MULTILINE)
    return int(value, 0)


@cache
def struct(name: str) -> Struct:
    (body,) = re.findall(rf"^struct {name} {{(.*?)^}};", program(), re.MULTILINE | re.DOTALL)
    members = {}
    for declaration in re.sub(r"//.*", "", body).split(";")[:-1]:
        found = MEMBER.fullmatch(declaration.strip())
        if not found:
            raise ValueError(f"struct {name}: {declaration.strip()!r} is not a plain member")
        members[found["name"]] = Member(found["type"], bool(found["pointer"]), int(found["length"] or 0) or None)
    return Struct(name, members)


@cache
def kernels() -> dict[str, Struct]:
    """Each kernel's arguments."""
    found = re.findall(r"^KERNEL\((\w+), (\w+)\)", program(), re.MULTILINE)
    return {name: struct(arguments) for name, arguments in found}


def layout_assertions() -> str:
    """Has the compiler confirm the size of each struct that Python fills in, and each member's type and place."""
    structs = list({arguments.name: arguments for arguments in kernels().values()}.values())
    lines = [
        "#ifdef __CUDACC_RTC__",  # NVRTC has no offsetof without headers
        "#define __builtin_offsetof(type, member) __INTADDR__(&((type*)0)->member)",
        "#endif",
        "template <class A, class B> constexpr bool SAME = false;",
        "template <class A> constexpr bool SAME<A, A> = true;",
        "template <class A> constexpr bool SAME<const A*, A*> = true;",
    ]
    for layout in structs:
        lines.append(f'static_assert(sizeof({layout.name}) == {layout.dtype.itemsize}, "{layout.name}");')
        for name, member in layout.members.items():
            spelled = member.type + "*" * member.is_pointer + (f"[{member.length}]" if member.length else "")
            lines.append(f'static_assert(SAME<decltype({layout.name}::{name}), {spelled}>, "{name}");')
            lines.append(
                f'static_assert(__builtin_offsetof({layout.name}, {name}) == {layout.offset(name)}, "{name}");'
            )
            if member.type not in NUMBERS and struct(member.type) not in structs:
                structs.append(struct(member.type))
    return "\n".join(lines)


@dataclass(frozen=True)
class Shape:
    """What a build of the kernels fixes."""

    lanes: int
    tile_width: int
    tile_height: int
    digit_bits: int  # the most that one pass of the sort takes
    warps_per_block: int = 1

    def source(self) -> str:
        defines = "".join(f"#define {name.upper()} {value}\n" for name, value in vars(self).items())
        return f'{defines}{program()}\n#line 1 "layout assertions"\n{layout_assertions()}\n'
