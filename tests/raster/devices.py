"""The builds of the kernels that are tested. SPLATSMITH_TEST_DEVICES names others, separated by commas."""

import os
import sys
from dataclasses import replace
from functools import cache

import pytest

from splatsmith.addon.raster import cpu_build, cuda
from splatsmith.addon.raster.cpu import CpuDevice
from splatsmith.tests.raster.emulator import EmulatedGpu

NATIVE = cpu_build.native_instruction_set()
NARROWER = {cpu_build.AVX512: ["avx2", "sse4"], cpu_build.AVX2: ["sse4"]}.get(NATIVE, [])
USUAL = ["cpu", *NARROWER, "gpu-shape", *(["emulated-races"] if sys.platform == "linux" else [])]
NAMES = os.environ.get("SPLATSMITH_TEST_DEVICES", ",".join(USUAL)).split(",")


def gpu_shape():
    """SIMD code with a GPU's lanes, tiles and fine grain, on more threads than there are cores."""
    device = CpuDevice(replace(NATIVE, shape=cuda.SHAPE), threads=2 * os.cpu_count() + 3)
    device.grain = cuda.grain_for(multiprocessors=2)
    return device


@cache
def named(name):
    return {
        "cpu": CpuDevice,
        "avx2": lambda: CpuDevice(cpu_build.AVX2),
        "sse4": lambda: CpuDevice(cpu_build.SSE4, threads=1),
        "gpu-shape": gpu_shape,
        "emulated-races": lambda: EmulatedGpu("races"),
        "emulated-memory": lambda: EmulatedGpu("memory"),
        "cuda": cuda.CudaDevice,
    }[name]()


every_device = pytest.fixture(params=NAMES, name="device")(lambda request: named(request.param))
