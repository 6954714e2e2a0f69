"""Cubic resampling of a photo through a warp.

Pillow's own `transform` is not used: its cubic oversharpens and shifts detail by up to a tenth of a pixel.
"""

import numpy as np

from ..splats import Bytes, Floats
from .warps import Warp

STRIP_PIXELS = 32_768  # few enough that a strip's arrays stay in the cache
BORDER = 2


def resample(pixels: Bytes, warp: Warp, width: int, height: int) -> tuple[Bytes, Bytes]:
    """The view (height, width, channels) of a photo, and a mask that is 0 where it looks past the photo's edge."""
    rows, columns, channels = pixels.shape
    planes = np.pad(pixels.transpose(2, 0, 1), ((0, 0), (BORDER, BORDER), (0, 0)), "edge")
    planes = np.pad(planes, ((0, 0), (0, 0), (BORDER, BORDER)), "wrap" if warp.wraps else "edge").reshape(channels, -1)
    stride = columns + 2 * BORDER
    across, down = (np.arange(1, 2 * size, 2) / size - 1 for size in (width, height))
    view, inside = np.empty((height, width, channels), np.uint8), np.empty((height, width), np.uint8)
    step = max(1, STRIP_PIXELS // width)
    for top in range(0, height, step):
        strip = slice(top, top + step)
        x, y = warp.places(across, down[strip])
        x, y = x * columns, y * rows
        inside[strip] = ((x > -1) & (x < columns + 1) & (y > -1) & (y < rows + 1)) * np.uint8(255)
        x, y = x.clip(0, columns) + (BORDER - 0.5), y.clip(0, rows) + (BORDER - 0.5)
        column, row = x.astype(np.intp), y.astype(np.intp)
        x_weights, y_weights = _weights((x - column).astype(np.float32)), _weights((y - row).astype(np.float32))
        corner = (row - 1) * stride + column - 1
        for channel, plane in enumerate(planes):
            total = np.full(corner.shape, 0.5, np.float32)
            for j, y_weight in enumerate(y_weights):
                line = sum(plane[j * stride + i :].take(corner) * weight for i, weight in enumerate(x_weights))
                total += y_weight * line
            view[strip, :, channel] = total.clip(0, 255)
    return view, inside


def _weights(t: Floats) -> tuple[Floats, ...]:
    """Catmull-Rom weights of the four pixels around a place that is `t` past the second."""
    s = 1 - t
    outer = -0.5 * s * t
    return outer * s, s - outer * (2 - 3 * t), t - outer * (2 - 3 * s), outer * t
