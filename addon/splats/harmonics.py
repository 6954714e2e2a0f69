"""Real spherical harmonics, in the order and signs of a PLY."""

import math

import numpy as np

from .arrays import Doubles


def basis(directions: Doubles, degree: int) -> Doubles:
    """The value (n, terms) of each function up to `degree` in unit directions (n, 3)."""
    x, y, z = directions.T
    values = np.empty((len(directions), (degree + 1) ** 2))
    for band in range(degree + 1):
        middle = band * (band + 1)
        for order in range(band + 1):
            norm = math.sqrt(
                (2 * band + 1) / (4 * math.pi) * math.factorial(band - order) / math.factorial(band + order)
            )
            harmonic = norm * np.polynomial.Legendre.basis(band).deriv(order)(z) * (-x - 1j * y) ** order
            if order:
                harmonic *= math.sqrt(2)
                values[:, middle - order] = harmonic.imag
            values[:, middle + order] = harmonic.real
    return values


def turning_matrix(orthogonal: Doubles, degree: int) -> Doubles:
    """What a rotation or reflection (3, 3) does to the coefficients (terms, terms).

    The turned function lies in the span of the same basis, so fitting it in enough directions is exact.
    """
    directions = np.random.default_rng(0).normal(size=(4 * (degree + 1) ** 2, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    fit, *_ = np.linalg.lstsq(basis(directions, degree), basis(directions @ orthogonal, degree))
    return fit.astype(np.float64)
