"""Two splats made one, and how much that changes the pictures.

A merged splat has the pair's weighted mean and covariance, and lets the same amount of colour reach the cameras. The
change is the squared difference of the footprints, which for Gaussians has a closed form. Seen along `v`, a
covariance `C` has a footprint of determinant `v' adj(C) v`. That is linear in `v v'`, so one matrix of mean directions
stands for all views. It makes the determinant a quadratic form in `C`, so a merged splat's follows from its parts'.

Splats are the columns of one table, so that a merge is one interpolation and neighbours are slices.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from .arrays import Floats
from .rays import BLUR, IDENTITY, Ellipsoids, outer
from .splats import Splats
from .subsets import subset
from .transform import principal_axes
from .visibility import Visibility, base_colours

POSITION, COVARIANCE, COLOUR, DIRECTIONS = slice(0, 3), slice(3, 9), slice(9, 12), slice(12, 18)
BLURRING, CONTRAST, ATTENTION, TRANSMITTANCE, WEIGHT, ROWS = range(18, 24)

REMOVAL = 2.0  # holes add up, where the errors of merging partly cancel
UNSORTED = 0.05  # of the overlap: unlike colours in one place mix by their order, which changes with the view
GROWTH = 0.5  # a splat that would be more than opaque grows in area, by this power of the excess
MOST_OPACITY = 0.999
TINY = 1e-30
SYMMETRIC = [[0, 1, 2], [1, 3, 4], [2, 4, 5]]


def table_of(splats: Splats, ellipsoids: Ellipsoids, seen: Visibility, block: slice) -> Floats:
    """The covariances include the renderer's blur, which is most of the footprint of a fine splat."""
    table = np.empty((ROWS, block.stop - block.start), np.float32)
    table[POSITION], table[COLOUR] = ellipsoids.positions[:, block], base_colours(subset(splats, block))
    table[DIRECTIONS] = seen.directions
    # The screen filter of anti-aliased splats spreads them, but adds nothing.
    table[BLURRING] = seen.pixel_areas * (BLUR / 100 if splats.antialiased else BLUR)
    table[COVARIANCE] = ellipsoids.covariances[:, block] + table[BLURRING] * IDENTITY
    table[CONTRAST], table[TRANSMITTANCE] = seen.contrasts, seen.transmittances
    table[ATTENTION] = seen.exposures / seen.transmittances**2
    table[WEIGHT] = ellipsoids.opacities[block] * _areas(table) * seen.transmittances
    return table


def shapes_of(table: Floats) -> tuple[Floats, Floats, Floats]:
    """Scales, rotations and opacities."""
    opacities = table[WEIGHT] / (table[TRANSMITTANCE] * _areas(table))
    covariances = (table[COVARIANCE] - table[BLURRING] * IDENTITY) * np.maximum(opacities, 1) ** GROWTH
    variances, rotations = principal_axes(covariances[np.array(SYMMETRIC)])
    scales = np.sqrt(np.maximum(variances, 1e-7 * table[BLURRING, :, None]))
    return scales, rotations.astype(np.float32), np.minimum(opacities, MOST_OPACITY)


def merged(first: Floats, second: Floats) -> Floats:
    """The pairs as one splat each."""
    weights = first[WEIGHT] + second[WEIGHT]
    shares = second[WEIGHT] / (weights + TINY)
    both = second - first
    gaps = outer(both[POSITION])
    both *= shares
    both += first
    both[COVARIANCE] += shares * (1 - shares) * gaps
    both[WEIGHT] = weights
    return both


def removal_errors(table: Floats) -> Floats:
    return np.asarray(
        REMOVAL * table[ATTENTION] * table[CONTRAST] * table[WEIGHT] * (table[WEIGHT] / (2 * _areas(table)))
    )


def merging_errors(first: Floats, partners: Iterable[Floats]) -> Iterator[Floats]:
    """For each table of partners in turn. A pair is taken to be seen from the first's directions."""
    adjugates = _mixed_adjugates(first[COVARIANCE], first[DIRECTIONS])
    doubled = np.maximum(_dot(first[COVARIANCE], adjugates), TINY)
    return (_merging_errors(first, adjugates, doubled, second) for second in partners)


def _merging_errors(first: Floats, adjugates: Floats, aa: Floats, second: Floats) -> Floats:
    """Two letters name the determinant's bilinear form of two matrices, so that `aa` is twice the determinant of `a`.

    `a` and `b` are the pair's covariances, `g` is the outer product of its gap, and `m` the merged covariance.
    """
    weights = first[WEIGHT] + second[WEIGHT]
    share = second[WEIGHT] / (weights + TINY)
    rest, gaps = 1 - share, outer(second[POSITION] - first[POSITION])
    spread, others = rest * share, _mixed_adjugates(second[COVARIANCE], first[DIRECTIONS])
    ab, bb = np.abs(_dot(second[COVARIANCE], adjugates)), np.maximum(_dot(second[COVARIANCE], others), TINY)
    ag, bg = np.abs(_dot(gaps, adjugates)), np.abs(_dot(gaps, others))
    am, bm, gm = rest * aa + share * ab + spread * ag, rest * ab + share * bb + spread * bg, rest * ag + share * bg
    mm = rest * am + share * bm + spread * gm

    rests, shares = rest * rest, share * share
    own_a, own_b, own_m = (1 / np.sqrt(2 * doubled) for doubled in (aa, bb, mm))
    mutual = _overlap((aa + bb) / 2 + ab, ag + bg)
    with_a, with_b = _overlap((aa + mm) / 2 + am, shares * (ag + gm)), _overlap((bb + mm) / 2 + bm, rests * (bg + gm))
    reshaped = np.abs(rests * own_a + shares * own_b + own_m + 2 * (spread * mutual - rest * with_a - share * with_b))
    unlike = second[COLOUR] - first[COLOUR]
    recoloured = _dot(unlike, unlike) * spread**2 * (own_a + own_b - (2 - UNSORTED) * mutual)
    attention, contrast = (rest * first[row] + share * second[row] for row in (ATTENTION, CONTRAST))
    return np.asarray(attention * weights * (contrast * reshaped + recoloured) * weights)


def _overlap(determinants: Floats, distances: Floats) -> Floats:
    """The integral of the product of two footprints of unit weight, from the forms of their covariances' sum."""
    return np.asarray(np.exp(np.maximum(-0.5 * distances / determinants, -20)) / np.sqrt(determinants), np.float32)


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
