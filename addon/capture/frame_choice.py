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

MOST_FRAMES = 1000
SHORTEST_STEP = 0.01
FAR = 0.24  # what counts for a jump after which most of the picture is not found again
# Steps lengthen to stay within each number of frames, but for its sake no further than this.
ALLOWANCES = np.array([100, 300, MOST_FRAMES])
LONGEST_STEPS = np.array([0.03, 0.12, math.inf])  # 0.03 is about three degrees of a walk around a subject
TREMOR = 0.015  # a hand that holds still stays within this
SHAKEN = 1.3  # times the blur of the last frame that was kept
PATIENCE = 0.04  # how much further to look for a frame that is not shaken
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
    odometer, pacer = Odometer(), Pacer(total)
    opens, closes, tolerated = 0.0, math.inf, math.inf
    best: Candidate[Frame] | None = None
    for number, (frame, grey) in enumerate(frames):
        travelled = odometer.read(grey)
        if travelled is None:
            continue
        step = pacer.step(number, travelled)
        if best and travelled >= closes + PATIENCE * (best.blur > tolerated) and pacer.take():
            yield best.number, best.frame
            opens, tolerated, best = best.travelled + step / 2, SHAKEN * best.blur, None
        if travelled >= opens:
            candidate = Candidate(number, frame, travelled, blur(grey))
            if not best:
                closes = travelled + step
            if not best or candidate.blur < best.blur:
                best = candidate
    if best:
        yield best.number, best.frame


class Pacer:
    """Chooses steps that make the allowances last, if the camera keeps its pace."""

    def __init__(self, total: int) -> None:
        self._total, self._kept, self._travelled = total, 0, 0.0
        self._ways = np.zeros(len(ALLOWANCES))  # a jump gives one frame however far it goes, so it counts as one step

    def step(self, number: int, travelled: float) -> float:
        self._ways += np.minimum(travelled - self._travelled, LONGEST_STEPS)
        self._travelled = travelled
        frames_left, allowed = self._total - number, (ALLOWANCES - self._kept).clip(1)
        ahead = self._ways * frames_left / max(number, self._total / 20)  # the first moments say little of the pace
        # Frames that are already far apart are photos, and none stands in for another.
        applies = (frames_left > allowed) & (self._ways / max(1, number) < LONGEST_STEPS / 2)
        return float(np.minimum(ahead / allowed, LONGEST_STEPS).max(where=applies, initial=SHORTEST_STEP))

    def take(self) -> bool:
        """Counts a frame as kept, unless that would leave no room for the last."""
        self._kept += 1
        return self._kept < MOST_FRAMES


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
        """By phase correlation. The tiles that move most are the ones whose side is seen to change."""
        either = self.textured | other.textured
        matches = np.fft.irfft2(self.phases[either] * other.phases[either].conj()).reshape(-1, TILE * TILE)
        shifts = np.sort(SHIFTS[matches.argmax(1)][matches.max(1) > LEAST_MATCH])
        return float(shifts[3 * (len(shifts) - 1) // 4]) if 2 * len(shifts) > len(matches) else FAR
