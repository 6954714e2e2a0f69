"""Runs the kernels as SIMD code on the cores of a CPU."""

import ctypes
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import torch

from .cpu_build import InstructionSet, cached_library, native_instruction_set
from .device import Device, Grain, Program
from .launch import Launch

# struct Launch of kernels/threads.cuh.
QUEUED = np.dtype(
    [("kernel", np.uintp), ("arguments", np.uintp)]
    + [(name, np.int32) for name in ("items", "items_at_once", "taken", "finished")]
)
SHARES_PER_THREAD = 64  # items differ in cost, so a thread takes a launch's items in many small shares


def yield_core() -> ctypes.c_void_p:
    """The system's call for letting another thread run."""
    if sys.platform == "win32":
        return ctypes.cast(ctypes.windll.kernel32.SwitchToThread, ctypes.c_void_p)
    return ctypes.cast(ctypes.CDLL(None).sched_yield, ctypes.c_void_p)


class CpuDevice(Device):
    def __init__(self, instructions: InstructionSet | None = None, threads: int | None = None) -> None:
        instructions = instructions or native_instruction_set()
        self.threads = threads or torch.get_num_threads()
        self.description = f"CPU, {self.threads} threads, {instructions.name}"
        self.memory = torch.device("cpu")
        self.shape = instructions.shape
        self.grain = Grain(
            cuts=8 * self.threads,
            shortest_segment=4096,
            sort_chunks=2 * self.threads,
            shortest_chunk=4096,
            patch_height=64,
        )
        self._library = ctypes.CDLL(str(cached_library(self.shape, instructions.flags)))
        self._library.run_launches.argtypes = [ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p]
        self._library.run_launches.restype = None
        self._yield_core = yield_core()
        self._helpers = ThreadPoolExecutor(max(1, self.threads - 1), "splatsmith-kernels")

    def record(self, launches: Sequence[Launch]) -> Program:
        launches = self.runnable(launches)
        queue = np.array([self._queued(launch) for launch in launches], QUEUED)

        # The queue holds bare addresses. Using `launches` here keeps their arguments and tensors alive.
        def take_part(fresh_queue: np.ndarray) -> None:
            self._library.run_launches(fresh_queue.ctypes.data, len(launches), self._yield_core)

        def program() -> None:
            # A helper that wakes late finds its own copy of the queue finished, so nobody has to wait for it.
            fresh_queue = queue.copy()
            for _ in range(self.threads - 1):
                self._helpers.submit(take_part, fresh_queue)
            take_part(fresh_queue)

        return program

    def _queued(self, launch: Launch) -> tuple[int | None, ...]:
        kernel = ctypes.cast(self._library[launch.kernel], ctypes.c_void_p).value
        items_at_once = max(1, launch.items // (SHARES_PER_THREAD * self.threads))
        return kernel, launch.arguments.ctypes.data, launch.items, items_at_once, 0, 0

    def free_bytes(self) -> int:
        return int(psutil.virtual_memory().available)
