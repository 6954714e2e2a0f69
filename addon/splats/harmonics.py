"""Real spherical harmonics, in the order and signs of a PLY."""

import math
from functools import cache

import numpy as np

from .arrays import Doubles, Floats
from .blocks import copy_rows, for_each_block


def basis(directions: Doubles, degree: int) -> Doubles:
    """The value (n, terms) of each function up to `degree` in unit directions (n, 3)."""
    x, y, z = directions.T
    values = np.empty((len(directions), (degree + 1) ** 2))
    for order in range(degree + 1):
        around = (-x - 1j * y) ** order * (math.sqrt(2) if order else 1)
        for band in range(order, degree + 1):
            middle, harmonic = band * (band + 1), np.polyval(_polar_part(band, order), z) * around
            values[:, middle - order] = harmonic.imag
            values[:, middle + order] = harmonic.real
    return values


def turning_matrix(orthogonal: Doubles, degree: int) -> Doubles:
    """What a rotation or reflection (3, 3) does to the coefficients (terms, terms).

    The turned function lies in the span of the same basis, so fitting it in enough directions is exact.
    """
    directions, fit = _fitting(degree)
    return np.asarray(fit @ basis(directions @ orthogonal, degree)).round(12)  # a half turn then changes only signs


def by_term(harmonics: Floats) -> Floats:
    """Coefficients (n, terms, 3) as one whole array for each term (terms, n, 3). Copied only if need be."""
    if harmonics.swapaxes(0, 1).flags.c_contiguous:
        return harmonics.swapaxes(0, 1)
    terms = np.empty((harmonics.shape[1], len(harmonics), 3), np.float32)
    for_each_block(len(harmonics), lambda block: copy_rows(terms[:, block], harmonics[block].swapaxes(0, 1)))
    return terms


@cache
def _polar_part(band: int, order: int) -> Doubles:
    """A polynomial in z, highest power first."""
    norm = math.sqrt((2 * band + 1) / (4 * math.pi) * math.factorial(band - order) / math.factorial(band + order))
    legendre = np.polynomial.Legendre.basis(band).deriv(order)
    return norm * np.array(np.polynomial.legendre.leg2poly(legendre.coef)[::-1], np.float64)


@cache
def _fitting(degree: int) -> tuple[Doubles, Doubles]:
    """Directions on a spiral around the sphere, and the matrix that takes values in them to coefficients."""
    z = np.linspace(-0.99, 0.99, 4 * (degree + 1) ** 2)
    around = np.sqrt(1 - z * z) * np.exp(1j * math.pi * (3 - math.sqrt(5)) * np.arange(len(z)))
    directions = np.column_stack([around.real, around.imag, z])
    return directions, np.linalg.pinv(basis(directions, degree)).astype(np.float64)
