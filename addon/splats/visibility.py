"""How closely, from where and how clearly each splat is seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Floats
from .camera import Camera
from .progress import stage
from .rays import IDENTITY, Ellipsoids, Sight, outer, survey, varied
from .space import Space
from .splats import SH_CONSTANT, Splats
from .subsets import Indices

VIEWS = 48
# What is assumed of a splat until cameras show otherwise. The values are typical of trained captures.
NEIGHBOURS = 32  # whose sizes tell that of a pixel: training makes splats as fine as the photos can show
PIXEL_PER_SIZE = 1.0
TRANSMITTANCE, SQUARED_TRANSMITTANCE, CONTRAST = 0.2, 0.1, 0.04
ASSUMED_VIEWS = 0.02  # the weight of those assumptions
ASSUMED_SHARE = 2e-5  # likewise, as a share of one picture
LEAST_CONTRAST = 0.01  # a splat that looks like what is behind it still hides that from other sides
ANY_DIRECTION = 0.1  # the share of views taken to come from elsewhere than the cameras


@dataclass(frozen=True, eq=False)
class Visibility:
    """A column for each splat."""

    directions: Floats  # (6, n): the mean outer product of the directions that it is seen along
    pixel_areas: Floats  # of a pixel at the splat, in the closer views
    transmittances: Floats  # the mean of what lies in front
    exposures: Floats  # the sum over views of pixels per unit of area, times the squared transmittance
    contrasts: Floats  # the mean squared difference from the colour behind it


def visibility(splats: Splats, ellipsoids: Ellipsoids, cameras: Sequence[Camera]) -> Callable[[slice], Visibility]:
    """Surveys the splats, and gives what tells the result for a block of them."""
    colours = base_colours(splats) if cameras else ()

    def measure(sight: Sight) -> tuple[Indices, Floats]:
        weights, hit = sight.alphas * sight.transmittances, sight.rows[sight.hits]
        uncovered, changes = sight.alphas / (1 - sight.alphas), np.zeros_like(weights)
        for channel in colours:
            shares = weights * channel[hit]
            changes += (shares - uncovered * sight.behind(shares)) ** 2  # of the pixel, were the splat gone
        by_hit = (sight.alphas, weights, sight.alphas**2, weights**2, changes)
        directions = _directions(ellipsoids.positions.take(sight.rows, axis=1), sight.camera)
        zooms = float(np.prod(sight.camera.focal)) / (1 if sight.camera.orthographic else sight.depths**2)
        zooms = np.broadcast_to(np.float32(zooms), len(sight.rows))
        found = [*(outer(directions) * zooms), zooms**2, *(sight.totals(values) / sight.rays for values in by_hit)]
        return sight.rows, np.stack(found, axis=1)

    with stage(0, 0.1):
        assumed = _pixel_sizes(splats, ellipsoids) ** -2
    sums = np.zeros((len(splats), 12), np.float32)
    for rows, found in survey(ellipsoids, varied(cameras, VIEWS), measure):
        sums[rows] = sums.take(rows, axis=0) + found
    return lambda block: _visibility(sums[block].T.copy(), assumed[block])


def _visibility(sums: Floats, assumed: Floats) -> Visibility:
    directions = sums[:6] + ASSUMED_VIEWS * assumed * IDENTITY / 3
    zooms = directions[0] + directions[3] + directions[5]
    squared_zooms, alphas, weights, squared_alphas, squared_weights, changes = sums[6:]

    def mean(total: Floats, weight: Floats, assumption: float, doubt: float) -> Floats:
        return (total + assumption * doubt * ASSUMED_SHARE) / (weight + doubt * ASSUMED_SHARE)

    return Visibility(
        directions=(1 - ANY_DIRECTION) * directions / zooms + ANY_DIRECTION * IDENTITY / 3,
        pixel_areas=zooms / (squared_zooms + ASSUMED_VIEWS * assumed**2),
        transmittances=mean(weights, alphas, TRANSMITTANCE, 1),
        exposures=zooms * mean(squared_weights, squared_alphas, SQUARED_TRANSMITTANCE, TRANSMITTANCE),
        contrasts=mean(changes, squared_weights, CONTRAST, TRANSMITTANCE**2) + LEAST_CONTRAST,
    )


def base_colours(splats: Splats) -> Floats:
    """(3, n), within what a screen shows."""
    return np.ascontiguousarray((0.5 + SH_CONSTANT * splats.harmonics[:, 0].T).clip(0, 1))


def _directions(points: Floats, camera: Camera) -> Floats:
    if camera.orthographic:
        return camera.camera_from_world[2, :3, None].astype(np.float32)
    offsets = points - camera.position[:, None].astype(np.float32)
    return np.asarray(offsets / np.sqrt(np.einsum("in,in->n", offsets, offsets)), np.float32)


def _pixel_sizes(splats: Splats, ellipsoids: Ellipsoids) -> Floats:
    """A guess, from the geometric mean of the neighbours' middle axes."""
    space = Space.around(ellipsoids.positions)
    order = space.curve_order(ellipsoids.positions, np.random.default_rng(0))
    x, y, z = splats.scales.T
    logs = np.log(z.clip(np.minimum(x, y), np.maximum(x, y)).take(order).clip(1e-5 * space.radius))
    sizes = np.empty(len(splats), np.float32)
    padded = np.pad(logs, (NEIGHBOURS // 2, NEIGHBOURS // 2 - 1), "symmetric")
    sizes[order] = PIXEL_PER_SIZE * np.exp(np.convolve(padded, np.ones(NEIGHBOURS) / NEIGHBOURS, "valid"))
    return sizes
