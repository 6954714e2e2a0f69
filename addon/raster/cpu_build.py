"""Compiles the kernels for a CPU, with the clang in the ziglang wheel."""

import hashlib
import platform
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path

import platformdirs
import torch

from ..files import move
from .device import DeviceError
from .source import Shape

FLAGS = (
    *("-x", "c++", "-std=c++20", "-O3", "-g0", "-shared", "-nostdlib", "-rtlib=compiler-rt", "-fPIC"),
    *("-fno-exceptions", "-fno-rtti", "-fno-stack-protector", "-fno-sanitize=all", "-fno-strict-aliasing"),
    *("-ffp-contract=fast", "-fno-math-errno", "-fno-signed-zeros", "-Wall", "-Werror", "-Wno-psabi"),
    "-Wno-unused-variable",
)


@dataclass(frozen=True)
class InstructionSet:
    name: str
    flags: tuple[str, ...]
    shape: Shape


EIGHT_LANES = Shape(lanes=8, tile_width=8, tile_height=8, digit_bits=13)
SIXTEEN_LANES = replace(EIGHT_LANES, lanes=16)

AVX512 = InstructionSet("AVX-512", ("-mcpu=x86_64_v4", "-mprefer-vector-width=512"), SIXTEEN_LANES)
AVX2 = InstructionSet("AVX2", ("-mcpu=x86_64_v3",), EIGHT_LANES)
SSE4 = InstructionSet("SSE4", ("-mcpu=x86_64_v2",), EIGHT_LANES)
NEON = InstructionSet("NEON", ("-mcpu=baseline",), EIGHT_LANES)


def native_instruction_set() -> InstructionSet:
    if platform.machine().lower() in ("arm64", "aarch64"):
        return NEON
    return {"AVX512": AVX512, "AVX2": AVX2}.get(torch.backends.cpu.get_cpu_capability(), SSE4)


def compile_library(source: str, flags: tuple[str, ...], library: Path) -> None:
    library.parent.mkdir(parents=True, exist_ok=True)
    # Built aside and then moved, since another process may be building or loading the same library.
    with tempfile.TemporaryDirectory(dir=library.parent, ignore_cleanup_errors=True) as folder:
        Path(folder, "kernels.cpp").write_text(source, encoding="ascii")
        command = [sys.executable, "-m", "ziglang", "cc", *FLAGS, *flags, "kernels.cpp", "-o", library.name]
        result = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        if result.returncode:
            raise DeviceError(f"the kernels did not compile:\n{result.stderr.decode(errors='replace')}")
        try:
            if not library.exists():
                move(Path(folder, library.name), library)
        except PermissionError:  # Windows, if another process has just built and loaded it
            if not library.exists():
                raise


def cached_library(shape: Shape, flags: tuple[str, ...]) -> Path:
    source = shape.source()
    recipe = repr((source, FLAGS, flags, sys.platform, platform.machine(), metadata.version("ziglang")))
    name = hashlib.sha256(recipe.encode()).hexdigest()[:24] + (".dll" if sys.platform == "win32" else ".so")
    library = platformdirs.user_cache_path("splatsmith", appauthor=False) / "kernels" / name
    if not library.exists():
        try:
            compile_library(source, flags, library)
        except OSError as error:  # a container's or a farm node's home is often read-only
            cure = "" if sys.platform == "win32" else ". XDG_CACHE_HOME names another cache folder"
            raise DeviceError(f"its kernels cannot be built in {library.parent}: {error.strerror}{cure}") from error
    return library
