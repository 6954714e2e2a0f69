"""How blurred a picture is."""

import numpy as np

from ..splats import Bytes

JUDGED_SIDE = 960  # blur too fine to show at this size hardly shows in training
REACH = 8  # pixels: wider than the blur that is worth telling apart
ROWS = 135  # at least this many are sampled
DIRECTIONS = ((1, 0), (1, 1), (0, 1), (-1, 1))


def judged_size(size: tuple[int, int]) -> tuple[int, int]:
    """The size to reduce a picture to for `blur`."""
    scale = min(1, JUDGED_SIDE / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def blur(grey: Bytes) -> float:
    """Roughly the width of edges in pixels, in the direction where they are widest: a shake smears only one.

    Blur takes away the change between neighbouring pixels, and leaves that between distant ones. Their ratio does not
    depend on exposure, but does on the subject, so it ranks only pictures of much the same thing.
    """
    height, width = grey.shape
    if min(height, width) <= 2 * REACH:
        return 0.0
    stride = height // ROWS | 1  # odd, or it would keep step with a codec's blocks
    rows = {down: grey[down : height - REACH + down : stride].astype(np.float32) for down in (0, 1, REACH)}

    def change(right: int, down: int) -> float:
        difference = rows[down][:, REACH + right : width - REACH + right] - rows[0][:, REACH:-REACH]
        return float(np.einsum("ij,ij", difference, difference))

    return max(change(REACH * x, REACH * y) / (REACH * change(x, y) + 1) for x, y in DIRECTIONS)
