"""The depth of triangles as a camera sees them, for machines without a GPU.

Triangles are not clipped. In homogeneous pixel coordinates each edge is a line whose inner side is known even where
a corner lies behind the camera, so each row of a triangle is one span of pixels.
"""

from collections.abc import Iterator

import numpy as np

from .arrays import Doubles, Floats
from .camera import Camera
from .subsets import Indices

BATCH = 1 << 19  # rows, or pixels, worked on at once
SEAM = 1e-6  # pixels by which spans overlap, so that rounding opens no crack between two triangles


def draw_depths(depths: Floats, corners: Doubles, camera: Camera, near: float) -> None:
    """Lowers contiguous `depths` (height, width) to the triangles (n, 3, 3), which are in the camera's frame."""
    corners = corners[np.isfinite(corners).all(axis=(1, 2)) & (corners[..., 2].max(axis=1) > near)]
    z = corners[..., 2]
    w = np.ones_like(z) if camera.orthographic else z
    points = np.dstack([corners[..., :2] * camera.focal + w[..., None] * camera.principal_point, w])
    edges = np.cross(points[:, [1, 2, 0]], points[:, [2, 0, 1]])
    determinants = np.einsum("ni,ni->n", edges[:, 0], points[:, 0])
    edges *= np.sign(determinants)[:, None, None]  # dotted with a pixel: its corners' weights, up to a positive factor
    weighted, weights = np.einsum("nc,nci->ni", z, edges), edges.sum(axis=1)

    with np.errstate(divide="ignore", invalid="ignore"):
        heights, in_front = points[..., 1] / w, (w > 0).all(axis=1)
        tops = np.where(in_front, heights.min(axis=1), -np.inf)
        bottoms = np.where(determinants == 0, -np.inf, np.where(in_front, heights.max(axis=1), np.inf))
        for triangles, rows in _pixels_between(tops, bottoms, camera.height):
            slopes, offsets = edges[triangles, :, 0], _at_row(edges[triangles], rows[:, None])
            crossings = -offsets / slopes
            lefts = np.where(slopes > 0, crossings, -np.inf).max(axis=1)
            rights = np.where(slopes < 0, crossings, np.inf).min(axis=1)
            rights[((slopes == 0) & (offsets < 0)).any(axis=1)] = -np.inf
            top, bottom = weighted[triangles], weights[triangles]
            top_offsets, bottom_offsets = _at_row(top, rows), _at_row(bottom, rows)
            for spans, columns in _pixels_between(lefts, rights, camera.width):
                x = columns + 0.5
                found = (top[spans, 0] * x + top_offsets[spans]) / (bottom[spans, 0] * x + bottom_offsets[spans])
                found = np.where(found > near, found, np.inf).astype(np.float32)
                np.minimum.at(depths.reshape(-1), rows[spans] * camera.width + columns, found)


def _at_row(lines: Doubles, rows: Indices) -> Doubles:
    """The value of a * x + b * y + c at the left border."""
    return np.asarray(lines[..., 1] * (rows + 0.5) + lines[..., 2], np.float64)


def _pixels_between(lows: Doubles, highs: Doubles, size: int) -> Iterator[tuple[Indices, Indices]]:
    """Every pixel whose centre lies in one of the ranges, in batches: the range's index, and the pixel's."""
    firsts = np.ceil(lows - 0.5 - SEAM).clip(0, size).astype(np.intp)
    counts = (np.floor(highs + 0.5 + SEAM).clip(0, size).astype(np.intp) - firsts).clip(0)
    ends = counts.cumsum()
    cuts = np.searchsorted(ends, np.arange(BATCH, counts.sum(), BATCH))
    for batch in np.split(np.arange(len(counts)), cuts):
        ranges, batch_counts = batch.repeat(counts[batch]), counts[batch]
        starts = batch_counts.cumsum() - batch_counts
        yield ranges, np.arange(len(ranges)) + (firsts[batch] - starts).repeat(batch_counts)
