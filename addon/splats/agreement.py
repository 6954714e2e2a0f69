"""Whether splats lie where a capture's photos show them."""

from collections.abc import Sequence

import numpy as np

from .arrays import Bytes, Floats
from .camera import Camera
from .rays import Ellipsoids, Sight, survey
from .space import Space
from .splats import Splats
from .subsets import shapes_at, well_formed
from .visibility import base_colours

LEAST_CORRELATION = 0.3  # a whole scene has over 0.9, a small crop about 0.6, and one on its side or head under 0.25
FEWEST_RAYS = 50  # in a picture, by their weights, below which a correlation may be chance
LEAST_DEVIATION = 0.02  # of their colours and the photo's: a plain surface looks the same wherever it is


def plainly_misplaced(splats: Splats, cameras: Sequence[Camera], photos: Sequence[Bytes]) -> bool:
    """Whether no camera sees the splats, or their pictures have little to do with the photos (height, width, 3 or 4).

    Only what they cover is compared, and by correlation, so splats that were cropped or graded still agree.
    """
    splats = shapes_at(splats, np.flatnonzero(well_formed(splats)))
    splats, cameras = Space.around(splats.positions.T).normalised(splats, cameras)
    colours = base_colours(splats)

    def pair(sight: Sight) -> tuple[Floats, Floats, Floats]:
        """For each ray that meets splats, their opacity, their colour, and the photo's."""
        weights, starts = sight.alphas * sight.transmittances, sight.lengths.cumsum() - sight.lengths
        opacities = np.add.reduceat(weights, starts)
        blended = np.add.reduceat(colours[:, sight.rows[sight.hits]] * weights, starts, axis=1) / opacities
        x, y = sight.pixels.astype(int)
        return opacities, blended, photos[cameras.index(sight.camera)][y, x, :3].T.astype(np.float32) / 255

    pairs = [each for each in survey(Ellipsoids.of(splats), cameras, pair) if len(each[0])]
    correlations = [value for each in pairs if (value := _correlation(*each)) is not None]
    return not pairs or (bool(correlations) and float(np.median(correlations)) < LEAST_CORRELATION)


def _correlation(weights: Floats, first: Floats, second: Floats) -> float | None:
    """Of colours (3, n). None where it would mean nothing."""
    shares = weights / weights.sum()
    first, second = (colours - (colours * shares).sum(1, keepdims=True) for colours in (first, second))
    deviations = np.sqrt([(colours**2 * shares).sum() for colours in (first, second)])
    if 1 / (shares**2).sum() < FEWEST_RAYS or deviations.min() < LEAST_DEVIATION:
        return None
    return float((first * second * shares).sum() / deviations.prod())
