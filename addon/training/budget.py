"""How many splats a run may have."""

from ..capture.memory import BYTES_PER_CANVAS_PIXEL, bytes_per_splat
from ..errors import InputError
from ..raster.canvas import Canvas
from ..raster.table import field_count
from ..settings import MOST_SPLATS, TrainSettings
from .photos import Photos

FEWEST_FITTING = 100


def splat_budget(settings: TrainSettings, photos: Photos, canvas: Canvas) -> int:
    device, each = canvas.device, bytes_per_splat(field_count(settings.sh_degree))
    for_pictures = photos.most_bytes + BYTES_PER_CANVAS_PIXEL * canvas.width * canvas.height
    fitting = (device.free_bytes() - for_pictures) // each
    if fitting < FEWEST_FITTING:
        raise InputError(f"{device.description}: too little memory is free. Close programs, or lower the photo size")
    return min(settings.max_splats or MOST_SPLATS, fitting)
