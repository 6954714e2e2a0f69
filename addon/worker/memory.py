"""The most memory that this process has held, in bytes."""

import ctypes
import sys
from pathlib import Path

import torch

if sys.platform == "win32":

    def peak_memory() -> int:
        counters = (ctypes.c_size_t * 9)()  # PROCESS_MEMORY_COUNTERS; the second word is PeakWorkingSetSize
        this_process = ctypes.c_void_p(-1)
        ctypes.windll.psapi.GetProcessMemoryInfo(this_process, counters, ctypes.sizeof(counters))
        return int(counters[1])

elif sys.platform == "linux":

    def peak_memory() -> int:
        # Not getrusage, whose figure starts from that of the parent process.
        return 1024 * int(Path("/proc/self/status").read_bytes().partition(b"VmHWM:")[2].split()[0])

else:
    import resource

    def peak_memory() -> int:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def peak_gpu_memory() -> int | None:
    return torch.cuda.max_memory_reserved() or None
