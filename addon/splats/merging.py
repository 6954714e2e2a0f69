"""Two splats made one, and how much that changes the pictures.

A merged splat has the pair's weighted mean and covariance, and lets the same amount of colour reach the cameras. The
change is the squared difference of the footprints, which for Gaussians has a closed form. Seen along `v`, a
covariance `C` has a footprint of determinant `v' adj(C) v`. That is linear in `v v'`, so one matrix of mean directions
stands for all views.

Splats are the columns of one table, so that a merge is one interpolation and neighbours are slices.
"""

import numpy as np

from .arrays import Floats
from .rays import BLUR, IDENTITY, Ellipsoids, outer
from .splats import Splats
from .transform import quaternions_of
from .visibility import Visibility, base_colours

POSITION, COVARIANCE, COLOUR, DIRECTIONS = slice(0, 3), slice(3, 9), slice(9, 12), slice(12, 18)
BLURRING, CONTRAST, ATTENTION, TRANSMITTANCE, WEIGHT, PARTS = range(18, 24)

REMOVAL = 2.0  # holes add up, where the errors of merging partly cancel
UNSORTED = 0.05  # of the overlap: unlike colours in one place mix by their order, which changes with the view
GROWTH = 0.5  # a splat that would be more than opaque grows in area, by this power of the excess
MOST_OPACITY = 0.999
TINY = 1e-30
SYMMETRIC = [[0, 1, 2], [1, 3, 4], [2, 4, 5]]


def table_of(splats: Splats, ellipsoids: Ellipsoids, seen: Visibility) -> Floats:
    """The covariances include the renderer's blur, which is most of the footprint of a fine splat."""
    table = np.empty((PARTS + 1, len(splats)), np.float32)
    table[POSITION], table[COLOUR], table[DIRECTIONS] = ellipsoids.positions, base_colours(splats), seen.directions
    # The screen filter of anti-aliased splats spreads them, but adds nothing.
    table[BLURRING] = seen.pixel_areas * (BLUR / 100 if splats.antialiased else BLUR)
    table[COVARIANCE] = ellipsoids.covariances + table[BLURRING] * IDENTITY
    table[CONTRAST], table[TRANSMITTANCE] = seen.contrasts, seen.transmittances
    table[ATTENTION] = seen.exposures / seen.transmittances**2
    table[WEIGHT] = ellipsoids.opacities * _areas(table) * seen.transmittances
    table[PARTS] = 1
    return table


def shapes_of(table: Floats) -> tuple[Floats, Floats, Floats]:
    """Scales, rotations and opacities."""
    opacities = table[WEIGHT] / (table[TRANSMITTANCE] * _areas(table))
    covariances = (table[COVARIANCE] - table[BLURRING] * IDENTITY) * np.maximum(opacities, 1) ** GROWTH
    variances, axes = np.linalg.eigh(covariances.T[:, SYMMETRIC])
    axes[:, :, 0] *= np.linalg.det(axes)[:, None]
    scales = np.sqrt(np.maximum(variances, 1e-7 * table[BLURRING, :, None]))
    return scales, quaternions_of(axes).astype(np.float32), np.minimum(opacities, MOST_OPACITY)


def merged(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """The pairs as one splat each, and the second's share in it."""
    weights = first[WEIGHT] + second[WEIGHT]
    shares = second[WEIGHT] / (weights + TINY)
    both = second - first
    gaps = outer(both[POSITION])
    both *= shares
    both += first
    both[COVARIANCE] += shares * (1 - shares) * gaps
    both[WEIGHT], both[PARTS] = weights, first[PARTS] + second[PARTS]
    return both, shares


def removal_errors(table: Floats) -> Floats:
    return np.asarray(
        REMOVAL * table[ATTENTION] * table[CONTRAST] * table[WEIGHT] * (table[WEIGHT] / (2 * _areas(table)))
    )


def merging_errors(first: Floats, second: Floats) -> Floats:
    both, share = merged(first, second)
    rest, gaps = 1 - share, outer(second[POSITION] - first[POSITION])
    covariances = [table[COVARIANCE] for table in (first, second, both)]
    adjugates = [_mixed_adjugates(covariance, both[DIRECTIONS]) for covariance in covariances]
    doubled = [np.maximum(_dot(*pair), TINY) for pair in zip(covariances, adjugates, strict=True)]  # determinants
    distances = [np.abs(_dot(gaps, adjugate)) for adjugate in adjugates]

    def overlap(i: int, j: int, gap: Floats | float) -> Floats:
        """The integral of the product of two footprints of unit weight, this share of the gap apart."""
        determinants = (doubled[i] + doubled[j]) / 2 + np.abs(_dot(covariances[i], adjugates[j]))
        exponents = gap * gap * (distances[i] + distances[j]) / determinants
        return np.asarray(np.exp(-0.5 * np.minimum(exponents, 40)) / np.sqrt(determinants), np.float32)

    own_first, own_second, own_both = (1 / np.sqrt(2 * determinants) for determinants in doubled)
    mutual = overlap(0, 1, 1.0)
    before = rest**2 * own_first + share**2 * own_second + 2 * rest * share * mutual
    reshaped = np.abs(before + own_both - 2 * (rest * overlap(0, 2, share) + share * overlap(1, 2, rest)))
    unlike = second[COLOUR] - first[COLOUR]
    recoloured = _dot(unlike, unlike) * (rest * share) ** 2 * (own_first + own_second - (2 - UNSORTED) * mutual)
    return np.asarray(both[ATTENTION] * both[WEIGHT] * (both[CONTRAST] * reshaped + recoloured) * both[WEIGHT])


def _areas(table: Floats) -> Floats:
    """Of the footprints, over 2 pi."""
    covariances = table[COVARIANCE]
    determinants = _dot(covariances, _mixed_adjugates(covariances, table[DIRECTIONS])) / 2
    return np.asarray(np.sqrt(np.maximum(determinants, table[BLURRING] ** 2)), np.float32)


def _mixed_adjugates(first: Floats, second: Floats) -> Floats:
    """adj(A + B) - adj(A) - adj(B) of upper triangles, with the entries that a full matrix holds twice doubled."""
    (a, b, c, d, e, f), (g, h, i, j, k, m) = first, second
    diagonal = d * m + f * j - 2 * e * k, a * m + f * g - 2 * c * i, a * j + d * g - 2 * b * h
    beside = c * k + e * i - b * m - f * h, b * k + e * h - c * j - d * i, b * i + c * h - a * k - e * g
    return np.array([diagonal[0], 2 * beside[0], 2 * beside[1], diagonal[1], 2 * beside[2], diagonal[2]])


def _dot(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("in,in->n", first, second))
