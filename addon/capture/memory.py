"""What training holds in memory. It is kept apart from torch, so that it can be told before the runtime is there."""

from collections.abc import Sequence

# Two tables, and a third while density control runs; then the rasteriser's buffers, and some to spare.
BYTES_PER_SPLAT_AND_FIELD = 12
BYTES_PER_SPLAT = 500
BYTES_PER_CANVAS_PIXEL = 100  # the picture's gradient and the loss's planes
BYTES_PER_PHOTO_PIXEL = 6.25  # at most: colour, alpha and a mask, and a copy at half the size
RUNTIME_BYTES = 700_000_000  # torch, before any work
USUAL_FIELDS = 59  # at SH degree 3
# The standard preset's splats, fitted to the captures in docs/benchmarks.md.
SPLATS_PER_PIXEL_OF_50_PHOTOS = 0.25
PHOTOS_EXPONENT = 0.65
MOST_PHOTOS_THAT_ADD_SPLATS = 400


def bytes_per_splat(fields: int) -> int:
    return BYTES_PER_SPLAT + BYTES_PER_SPLAT_AND_FIELD * fields


def training_bytes(pixels: Sequence[int]) -> tuple[int, int]:
    """Estimates for photos of these sizes: the least that the standard preset needs, and that with every photo held."""
    growth = (min(len(pixels), MOST_PHOTOS_THAT_ADD_SPLATS) / 50) ** PHOTOS_EXPONENT
    splats = SPLATS_PER_PIXEL_OF_50_PHOTOS * growth * sum(pixels) / len(pixels)
    least = RUNTIME_BYTES + splats * bytes_per_splat(USUAL_FIELDS) + BYTES_PER_CANVAS_PIXEL * max(pixels)
    return round(least), round(least + BYTES_PER_PHOTO_PIXEL * sum(pixels))
