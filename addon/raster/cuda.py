"""Runs the kernels on an NVIDIA card: CuPy compiles and launches them, on torch's memory and stream."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from .device import Device, DeviceError, Grain, Program
from .launch import Launch
from .source import Shape, kernels

SHAPE = Shape(lanes=32, tile_width=16, tile_height=8, digit_bits=8, warps_per_block=4)
# CuPy adds -ftz=true. Not --use_fast_math, which would also let the compiler rearrange kernels/coverage.cuh.
OPTIONS = ("--std=c++17", "--prec-div=false", "--prec-sqrt=false")
OLDEST_CAPABILITY = (7, 5)
RESERVE_BYTES = 2**28  # for graphs and code, which lie outside torch's allocator


def grain_for(multiprocessors: int) -> Grain:
    """A multiprocessor holds up to 64 warps, and is kept busy by about half of that."""
    return Grain(
        cuts=64 * multiprocessors,
        shortest_segment=192,
        sort_chunks=16 * multiprocessors,
        shortest_chunk=512,
        patch_height=16,
    )


def grid_and_block(launch: Launch) -> tuple[tuple[int], tuple[int]]:
    """A warp for each item."""
    return (-(-launch.items // SHAPE.warps_per_block),), (SHAPE.warps_per_block * SHAPE.lanes,)


def kernel_arguments(launch: Launch) -> tuple[np.ndarray, np.int32]:
    """CuPy passes a NumPy array of one struct by value."""
    return launch.arguments, np.int32(launch.items)


class CudaDevice(Device):
    def __init__(self) -> None:
        if not torch.version.cuda:
            raise DeviceError("this torch was built without CUDA")
        if not torch.cuda.is_available():
            raise DeviceError(f"no NVIDIA card with a driver for CUDA {torch.version.cuda} was found")
        self.memory = torch.device("cuda", torch.cuda.current_device())
        card = torch.cuda.get_device_properties(self.memory)
        if (card.major, card.minor) < OLDEST_CAPABILITY:
            raise DeviceError(f"the {card.name} is older than Turing (GTX 16 and RTX 20 series)")
        self.description = f"{card.name}, {card.total_memory / 2**30:.0f} GiB"
        self.shape = SHAPE
        self.grain = grain_for(card.multi_processor_count)

        import cupy  # after torch, so that both use the CUDA libraries that torch has loaded

        self._cuda = cupy.cuda
        self._card = cupy.cuda.Device(self.memory.index)
        with self._card:
            module = cupy.RawModule(code=SHAPE.source(), options=OPTIONS)
            # Compiled and loaded now: neither may happen while a graph is captured.
            self._kernels = {name: module.get_function(name) for name in kernels()}
            self._capturing = cupy.cuda.Stream(non_blocking=True)  # torch's default stream cannot be captured

    def _launch(self, launches: Sequence[Launch]) -> None:
        for launch in launches:
            self._kernels[launch.kernel](*grid_and_block(launch), kernel_arguments(launch))

    def _torch_stream(self) -> Any:
        return self._cuda.Stream.from_external(torch.cuda.current_stream(self.memory))

    def run(self, launches: Sequence[Launch]) -> None:
        with self._card, self._torch_stream():
            self._launch(self.runnable(launches))

    def record(self, launches: Sequence[Launch]) -> Program:
        launches = self.runnable(launches)
        with self._card, self._capturing:
            self._capturing.begin_capture()  # in CuPy's relaxed mode, so other threads may go on uploading photos
            try:
                self._launch(launches)
            finally:
                graph = self._capturing.end_capture()

        # A graph holds bare addresses, so the launches must keep their tensors alive.
        def program(_kept_alive: Sequence[Launch] = launches) -> None:
            with self._card:
                graph.launch(self._torch_stream())

        return program

    def synchronize(self) -> None:
        torch.cuda.synchronize(self.memory)

    def free_bytes(self) -> int:
        """Also holds torch to that. Windows would let it spill into the main memory, and crawl."""
        free, total = torch.cuda.mem_get_info(self.memory)
        allowed = max(0, free - RESERVE_BYTES) + torch.cuda.memory_reserved(self.memory)
        torch.cuda.set_per_process_memory_fraction(min(1.0, allowed / total), self.memory)
        return int(allowed - torch.cuda.memory_allocated(self.memory))

    def lift_memory_limit(self) -> None:
        torch.cuda.set_per_process_memory_fraction(1.0, self.memory)

    def release_cache(self) -> None:
        torch.cuda.empty_cache()
