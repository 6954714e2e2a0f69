"""The working memory of a frame: a slot for each splat of each instance. See glsl/slots.glsl."""

from ...errors import InputError
from .shaders import texture

ROW = 2048
MAX_ROWS = 16384  # the texture height that every device has
SLOT_TAG = 1 << 30  # makes a slot's bits those of an ordinary float
DIGITS = 256
DEFINES = {"ROW": ROW, "SLOT_TAG": SLOT_TAG}


def rows_for(count: int) -> int:
    if count > ROW * MAX_ROWS:
        raise InputError(
            f"{count:,} splats, counting instances, are more than the {ROW * MAX_ROWS:,} that can be drawn"
        )
    return max(1, -(-count // ROW))


class Slots:
    def __init__(self, count: int) -> None:
        # Room to spare, so that a scene that grows in training seldom needs new textures.
        self.rows = min(rows_for(count) * 5 // 4, MAX_ROWS)
        self.footprints = texture(2 * ROW, self.rows, "RGBA32UI")
        self.entries = texture(ROW, self.rows, "RG32F")
        self.spare_entries = texture(ROW, self.rows, "RG32F")
        self.tallies = texture(DIGITS, self.rows, "R32UI")
        self.totals = texture(DIGITS, 1, "R32UI")
        self.survivors = texture(1, 1, "RG32F")  # an entry whose slot is how many the sort kept

    def suits(self, count: int) -> bool:
        return self.rows // 4 <= rows_for(count) <= self.rows
