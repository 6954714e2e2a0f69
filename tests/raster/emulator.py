"""A device that runs the CUDA side of the kernels on kernels/testing/, with the product's own grids and arguments."""

import ctypes
import hashlib
import subprocess

import platformdirs
import torch

from splatsmith.addon.raster import Device, cuda, source

TESTING = source.KERNELS / "testing"
COMMON = [
    "g++",
    "-std=c++20",
    "-O1",
    "-g1",
    "-fPIC",
    "-fno-gnu-unique",
    "-U_FORTIFY_SOURCE",
    "-Wall",
    "-Wno-unknown-pragmas",
]
MEMORY = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
# The flags for the kernels, and for the fibres and the link. The thread sanitizer's hooks are ours, not its library's.
WATCHERS = {
    "memory": (MEMORY, MEMORY),
    "races": (["-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0", "-fno-exceptions"], []),
}


class Fault(AssertionError):
    pass


def build(watcher, kernels=None):
    entries = "".join(
        f'extern "C" void run_{name}(const {arguments.name}* args, int items) {{ {name}(*args, items); }}\n'
        for name, arguments in source.kernels().items()
    )
    text = f'#include "cuda.cuh"\n{kernels or cuda.SHAPE.source()}\n{entries}'
    harness = [path.read_text() for path in sorted(TESTING.iterdir())]
    key = hashlib.sha256(repr((text, harness, COMMON, WATCHERS[watcher])).encode()).hexdigest()[:24]
    library = platformdirs.user_cache_path("splatsmith", appauthor=False) / "emulator" / f"{key}.so"
    if not library.exists():
        library.parent.mkdir(parents=True, exist_ok=True)
        for_kernels, for_fibres = WATCHERS[watcher]
        compiled, linked = library.with_suffix(".o"), library.with_suffix(".partial")
        subprocess.run(
            [*COMMON, *for_kernels, "-I", TESTING, "-c", "-x", "c++", "-", "-o", compiled],
            input=text.encode(),
            check=True,
        )
        fibres = ["-x", "c++", TESTING / "fibres.cu"]
        subprocess.run(
            [*COMMON, *for_fibres, "-O2", "-shared", "-Wl,-Bsymbolic", compiled, *fibres, "-o", linked], check=True
        )
        compiled.unlink()
        linked.replace(library)
    return library


class EmulatedGpu(Device):
    description = "emulated GPU"
    memory = torch.device("cpu")
    shape = cuda.SHAPE
    grain = cuda.grain_for(multiprocessors=1)

    def __init__(self, watcher, kernels=None):
        self.library = ctypes.CDLL(build(watcher, kernels))
        self.library.launch.restype = ctypes.c_char_p

    def record(self, launches):
        launches = self.runnable(launches)

        def program():
            for launch in launches:
                (blocks,), (threads,) = cuda.grid_and_block(launch)
                packed, items = cuda.kernel_arguments(launch)
                kernel = self.library[f"run_{launch.kernel}"]
                if fault := self.library.launch(
                    kernel, blocks, threads, ctypes.c_void_p(packed.ctypes.data), int(items)
                ):
                    raise Fault(f"{launch.kernel}: {fault.decode()}")

        return program

    def free_bytes(self):
        return 2**32
