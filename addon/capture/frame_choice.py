"""Which frames of a video to keep: the sharpest of each stretch of the camera's way, in one pass.

Distances are how far the picture's content moves, in lengths of its longer side.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..splats import Bytes, Floats
from .sharpness import blur

USUAL_FRAMES = 300  # steps lengthen to stay within this, as long as the frames still overlap well
MOST_FRAMES = 1000
SHORTEST_STEP = 0.03  # about three degrees of a walk around a subject
LONGEST_STEP = 0.12
TREMOR = SHORTEST_STEP / 2  # a hand that holds still stays within this
TILE = 32
TILES_ALONG = 6
LEAST_CONTRAST = 1.5  # of a tile, in 8-bit levels: less is a blank wall or noise
LEAST_MATCH = 0.25  # of the peak that two equal tiles give
WINDOW = np.outer(np.hanning(TILE + 2)[1:-1], np.hanning(TILE + 2)[1:-1]).astype(np.float32)
OFFSETS = np.fft.fftfreq(TILE, 1 / TILE)
SHIFTS = np.hypot(OFFSETS, OFFSETS[:, None]).ravel() / (TILE * TILES_ALONG)  # of each place in a correlation


@dataclass(frozen=True, eq=False)
class Candidate[Frame]:
    number: int
    frame: Frame
    travelled: float
    blur: float


def choose_frames[Frame](frames: Iterable[tuple[Frame, Bytes]], total: int) -> Iterator[tuple[int, Frame]]:
    """The frames to keep, with their numbers. Each comes with a grey copy, and only one is held at a time.

    A stretch opens half a step after the last frame that was kept, and is one step long.
    """
    odometer, kept, opens, closes = Odometer(), 0, 0.0, math.inf
    best: Candidate[Frame] | None = None
    for number, (frame, grey) in enumerate(frames):
        travelled = odometer.read(grey)
        if travelled is None:
            continue
        # The first moments say little about the pace.
        step = _step(travelled / max(number, total / 20), total - number, kept)
        if best and travelled >= closes and kept + 1 < MOST_FRAMES:
            yield best.number, best.frame
            kept, opens, best = kept + 1, best.travelled + step / 2, None
        if travelled >= opens:
            candidate = Candidate(number, frame, travelled, blur(grey))
            if not best:
                closes = travelled + step
            if not best or candidate.blur < best.blur:
                best = candidate
    if best:
        yield best.number, best.frame


def _step(pace: float, frames_left: int, kept: int) -> float:
    """The step that makes the allowance of frames last, if the camera keeps its pace."""

    def within(allowance: int) -> float:
        return pace * frames_left / max(1, allowance - kept) if kept + frames_left > allowance else 0

    return max(SHORTEST_STEP, min(within(USUAL_FRAMES), LONGEST_STEP), within(MOST_FRAMES))


class Odometer:
    """Adds up how far the picture moves. It measures from a landmark frame, so that tremor does not add up."""

    def __init__(self) -> None:
        self._landmark: Tiles | None = None
        self._travelled = 0.0  # as far as the landmark

    def read(self, grey: Bytes) -> float | None:
        """The distance up to this frame; None if it is blank."""
        tiles = Tiles(grey)
        if not tiles.textured.any():
            return None
        distance = tiles.distance_from(self._landmark) if self._landmark else 0.0
        travelled = self._travelled + distance
        if not self._landmark or distance >= TREMOR:
            self._landmark, self._travelled = tiles, travelled
        return travelled


class Tiles:
    """A thumbnail in squares, each followed by itself: around a subject, near and far move in opposite ways."""

    def __init__(self, grey: Bytes) -> None:
        rows, columns = (max(1, round(TILES_ALONG * side / max(grey.shape))) for side in grey.shape)
        small = Image.fromarray(grey).resize((columns * TILE, rows * TILE), Image.Resampling.BOX, reducing_gap=1)
        tiles: Floats = np.asarray(small, np.float32).reshape(rows, TILE, columns, TILE).swapaxes(1, 2)
        tiles = tiles.reshape(-1, TILE, TILE)
        self.textured = tiles.std((1, 2)) > LEAST_CONTRAST
        spectra = np.fft.rfft2((tiles - tiles.mean((1, 2), keepdims=True)) * WINDOW)
        self.phases = spectra / (np.abs(spectra) + 1e-6)

    def distance_from(self, other: "Tiles") -> float:
        """The median tile's shift, by phase correlation. One that is not found again has moved a long way."""
        either = self.textured | other.textured
        matches = np.fft.irfft2(self.phases[either] * other.phases[either].conj()).reshape(-1, TILE * TILE)
        return float(np.median(np.where(matches.max(1) > LEAST_MATCH, SHIFTS[matches.argmax(1)], 2 * LONGEST_STEP)))
