"""How many splats a run may have, and what happens if memory runs out all the same."""

import re

from ..capture.memory import BYTES_PER_CANVAS_PIXEL, bytes_per_splat
from ..errors import InputError
from ..raster.canvas import Canvas
from ..raster.table import field_count
from ..settings import MOST_SPLATS, TrainSettings
from .photos import Photos

FEWEST_FITTING = 100
# torch's allocators, CUDA's driver and CuPy each raise a RuntimeError of their own.
OUT_OF_MEMORY = re.compile("out of memory|can't allocate memory|not enough memory")


class OutOfMemory(Exception):
    """Training cannot go on. The splats so far, and a checkpoint, can still be had."""


def is_out_of_memory(error: Exception) -> bool:
    if isinstance(error, RuntimeError):
        return bool(OUT_OF_MEMORY.search(str(error)))
    return isinstance(error, MemoryError | OutOfMemory)


def splat_budget(settings: TrainSettings, photos: Photos, canvas: Canvas) -> int:
    device, each = canvas.device, bytes_per_splat(field_count(settings.sh_degree))
    for_pictures = photos.most_bytes + BYTES_PER_CANVAS_PIXEL * canvas.width * canvas.height
    fitting = (device.free_bytes() - for_pictures) // each
    if fitting < FEWEST_FITTING:
        raise InputError(f"{device.description}: too little memory is free. Close programs, or lower the photo size")
    return min(settings.max_splats or MOST_SPLATS, fitting)
