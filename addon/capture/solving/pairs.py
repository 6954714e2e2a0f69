"""Which pairs of photos are worth matching. Each photo proposes only a few, so the work grows linearly."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ...splats import Floats

type Pair = tuple[int, int]  # the lower number first
type Flags = NDArray[np.bool_]


class Pairs:
    """The pairs tried so far, and those of them that are linked, which is to say that they overlap."""

    def __init__(self, likeness: Floats) -> None:
        self._likeness = likeness
        self._photos = range(len(likeness))
        self._tried = np.eye(len(likeness), dtype=bool)
        self.linked = np.zeros_like(self._tried)

    def link(self, first: int, second: int) -> None:
        self.linked[first, second] = self.linked[second, first] = True

    def consecutive(self) -> list[Pair]:
        return self._take((photo, photo + 1) for photo in self._photos[:-1])

    def alike(self, each: int) -> list[Pair]:
        anywhere = np.ones(len(self._photos), bool)
        return self._take(pair for photo in self._photos for pair in self._best(photo, anywhere, each))

    def far(self, each: int) -> list[Pair]:
        """Photos with no linked neighbour in common. These close loops, and give wide baselines."""
        near = (self.linked[self.linked[photo]].any(0) for photo in self._photos)
        return self._take(pair for photo, flags in enumerate(near) for pair in self._best(photo, ~flags, each))

    def across(self, parts: NDArray[np.intp], each: int) -> list[Pair]:
        """From each photo outside the largest part to the other parts. `parts` labels the photos."""
        strays = np.flatnonzero(parts != np.bincount(parts).argmax()).tolist()
        return self._take(pair for photo in strays for pair in self._best(photo, parts != parts[photo], each))

    def towards(self, placed: Flags, each: int) -> list[Pair]:
        strays = np.flatnonzero(~placed).tolist()
        return self._take(pair for photo in strays for pair in self._best(photo, placed, each))

    def bracing(self, each: int) -> list[Pair]:
        """Triangles on links that have none. It takes three photos to carry the scale from one part to the next."""
        lone = (link for link in np.argwhere(self.linked).tolist() if not self.linked[link].all(0).any())
        return self._take(pair for photo, other in lone for pair in self._best(photo, self.linked[other], each))

    def _best(self, photo: int, allowed: Flags, count: int) -> list[Pair]:
        others = np.flatnonzero(allowed & ~self._tried[photo])
        return [(photo, int(other)) for other in others[np.argsort(-self._likeness[photo, others])[:count]]]

    def _take(self, proposed: Iterable[Pair]) -> list[Pair]:
        pairs = sorted({(min(pair), max(pair)) for pair in proposed if not self._tried[pair]})
        for first, second in pairs:
            self._tried[first, second] = self._tried[second, first] = True
        return pairs


def connected_parts(linked: Flags) -> NDArray[np.intp]:
    """For each photo, the lowest-numbered one that links lead to."""
    parts = np.full(len(linked), -1)
    for start in range(len(linked)):
        reached = np.array([start])[parts[[start]] < 0]
        while len(reached):
            parts[reached] = start
            reached = np.flatnonzero(linked[reached].any(0) & (parts < 0))
    return parts
