"""What the reader and the writer agree on."""

import struct

import numpy as np

from ...splats import Doubles

MAGIC = b"NGSP"
HEADER = struct.Struct("<4sIIBBBB")  # magic, version, count, SH degree, fractional bits, flags, streams
ANTIALIASED, HAS_EXTENSIONS = 1, 2  # the flags
EXTENSION = struct.Struct("<II")  # type, length
FRAME_EXTENSION = 0xADBE0003

MOST_FRACTIONAL_BITS = 23
COLOUR_STEP = 1 / (0.15 * 255)  # of the constant term, which is zero at 127.5
SCALE_STEPS, LEAST_LOG_SCALE = 16, -10
SIGN_BIT, MAGNITUDE = 512, 511  # of each of a rotation's three fields
ROTATION_SHIFTS = 20, 10, 0

# Where the stored x, y and z point, by the frame extension's number: left or right, down or up, back or front.
FRAMES = dict(enumerate((
    "LDB", "RDB", "LUB", "RUB", "LDF", "RDF", "LUF", "RUF", "LFD", "RFD", "LFU", "RFU", "LBD", "RBD", "LBU", "RBU"
), start=1))  # fmt: skip
NOMINAL_FRAME = "RUB"


def scene_from_stored(frame: str) -> Doubles:
    """Into x right, y front and z up, as a map (4, 4)."""
    matrix = np.diag([0.0, 0, 0, 1])
    for column, letter in enumerate(frame):
        row, is_negative = divmod("RLFBUD".index(letter), 2)
        matrix[row, column] = -1 if is_negative else 1
    return matrix
