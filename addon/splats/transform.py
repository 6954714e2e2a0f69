"""Moving, turning, scaling and mirroring splats, so that they look the same from the moved camera."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .arrays import Doubles, Floats
from .blocks import for_each_block
from .harmonics import turning_matrix
from .progress import stage
from .splats import Splats

EVEN = 1e-6  # scale factors this close count as one: Blender's matrices are float32
FAR = 1e4  # float32 steps by a thousandth out here
SWEEPS = 4  # of Jacobi's method, which by then has reached float32's precision
SQUARE = 1e-5  # the largest cosine between axes that count as perpendicular
TILE = 32  # splats in one matrix product: too few for BLAS to start its threads, which spin on after their work


def transformed(splats: Splats, matrix: Doubles) -> Splats:
    """The splats under any affine map (4, 4). Colours and `up` follow its rotation and mirroring, not its stretch.

    The map acts on `origin + positions`. The origin stays zero unless the splats are moved very far.
    Arrays that the map leaves as they are may be shared with the result.
    """
    linear, shift = matrix[:3, :3], matrix[:3, 3]
    origin = linear @ splats.origin
    if splats.origin.any() or np.abs(shift).max() > FAR:
        origin, shift = origin + shift, np.zeros(3)
    if np.array_equal(linear, np.eye(3)):
        positions = (splats.positions + shift).astype(np.float32) if shift.any() else splats.positions
        return replace(splats, positions=positions, origin=origin)

    orthogonal, factors = nearest_orthogonal(linear), np.linalg.svd(linear, compute_uv=False)
    # An ellipsoid is symmetric about its centre, so a reflection and its negative do the same to it.
    turn = _left_product(quaternions_of(orthogonal[None] * np.linalg.det(orthogonal))[0]).astype(np.float32)
    positions, scales, rotations = (np.empty((len(splats), width), np.float32) for width in (3, 3, 4))

    def move(block: slice) -> None:
        positions[block] = (linear @ splats.positions[block].T + shift[:, None]).T
        if factors[0] - factors[2] <= EVEN * factors[0]:
            scales[block], rotations[block] = splats.scales[block] * float(factors[1]), splats.rotations[block] @ turn.T
        else:
            scales[block], rotations[block] = _stretched(splats.scales[block], splats.rotations[block], linear)

    with stage(0, 0.3):
        for_each_block(len(splats), move)
    with stage(0.3, 1):
        harmonics = _turned(splats.harmonics, turning_matrix(orthogonal, splats.sh_degree).astype(np.float32))
    up = None if splats.up is None else orthogonal @ splats.up
    return Splats(positions, scales, rotations, splats.opacities, harmonics, origin, splats.antialiased, up)


def joined(parts: Sequence[Splats]) -> Splats:
    """One set, with the first part's origin and up, the highest degree, and the screen filter of the largest part."""
    first, start = parts[0], 0
    if len(parts) == 1:
        return first
    whole = Splats.unfilled(sum(map(len, parts)), max(part.sh_degree for part in parts))
    for part in parts:
        rows, terms = slice(start, start + len(part)), part.harmonics.shape[1]
        whole.positions[rows] = part.positions + (part.origin - first.origin)
        whole.scales[rows], whole.rotations[rows], whole.opacities[rows] = part.scales, part.rotations, part.opacities
        whole.harmonics[rows, :terms], whole.harmonics[rows, terms:] = part.harmonics, 0
        start = rows.stop
    return replace(whole, origin=first.origin, antialiased=max(parts, key=len).antialiased, up=first.up)


def standing(up: Doubles) -> Doubles:
    """The least rotation (4, 4) that makes `up` point along z. From -z it is a half turn about x."""
    x, y, z = up / np.linalg.norm(up)
    matrix = np.diag([1.0, -1, -1, 1])
    if z > EVEN**2 - 1:
        cross = np.array([[0, 0, -x], [0, 0, -y], [x, y, 0]])
        matrix[:3, :3] = nearest_orthogonal(np.eye(3) + cross + cross @ cross / (1 + z)).round(15)
    return matrix


def nearest_orthogonal(linear: Doubles) -> Doubles:
    """The rotation or reflection in each linear map (..., 3, 3), without its stretch."""
    left, _, right = np.linalg.svd(linear)
    return np.asarray(left @ right, np.float64)


def rotation_matrices(quaternions: Floats | Doubles) -> Doubles:
    """(n, 3, 3) from quaternions (n, 4), w first, of any length."""
    parts = np.array(quaternions.T, np.float64, order="C")
    w, x, y, z = parts / np.sqrt(np.einsum("in,in->n", parts, parts))
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
        [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
        [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
    ]
    return np.array(rows).transpose(2, 0, 1)


def quaternions_of(rotations: Floats | Doubles) -> Doubles:
    """Unit quaternions (n, 4), w first, from rotation matrices (n, 3, 3)."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotations.transpose(1, 2, 0)
    # Each row is the quaternion times four of one of its components. The longest is the most accurate.
    rows = np.array(
        [
            [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
            [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
            [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
            [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
        ]
    )
    best = rows[np.diagonal(rows).argmax(axis=1), :, np.arange(len(rotations))]
    return np.asarray(best / np.sqrt(np.einsum("ni,ni->n", best, best))[:, None], np.float64)


def _left_product(quaternion: Doubles) -> Doubles:
    w, x, y, z = quaternion
    return np.array([[w, -x, -y, -z], [x, w, -z, y], [y, z, w, -x], [z, -y, x, w]])


def _turned(harmonics: Floats, turning: Floats) -> Floats:
    """Each splat's coefficients count as one row, since NumPy is slow over a stack of small matrices."""
    rows = harmonics.reshape(len(harmonics), 3 * len(turning))
    turned, matrix = np.empty(rows.shape, np.float32), np.kron(turning.T, np.eye(3, dtype=np.float32))
    signs = np.diagonal(matrix).copy()

    def flip(block: slice) -> None:
        np.multiply(rows[block], signs, out=turned[block])

    def turn(block: slice) -> None:
        cut, tiles = block.stop - (block.stop - block.start) % TILE, (-1, TILE, len(matrix))
        np.matmul(rows[block.start : cut].reshape(tiles), matrix, out=turned[block.start : cut].reshape(tiles))
        turned[cut : block.stop] = rows[cut : block.stop] @ matrix

    for_each_block(len(rows), flip if np.array_equal(matrix, np.diag(signs)) else turn)
    return turned.reshape(harmonics.shape)


def _stretched(scales: Floats, rotations: Floats, linear: Doubles) -> tuple[Floats, Doubles]:
    """Scales and rotations of the ellipsoids after an uneven scale, which gives them new axes."""
    return principal_axes(linear @ (rotation_matrices(rotations).T * scales.T[:, None]))


def principal_axes(stretched: Floats | Doubles) -> tuple[Floats, Doubles]:
    """Scales and rotations of the ellipsoids that three vectors each (vector, component, n) make of a ball.

    The vectors are mixed in pairs until they are perpendicular (one-sided Jacobi). That leaves the covariance as it
    is, and keeps the thickness of thin splats, which the covariance's own eigenvalues would lose.
    """
    axes = stretched.astype(np.float32)
    for first, second in SWEEPS * [(0, 1), (1, 2), (2, 0)]:
        _make_perpendicular(axes[first], axes[second])
    lengths = np.sqrt(np.einsum("ain,ain->an", axes, axes))
    axes /= lengths[:, None]
    third = np.cross(axes[0], axes[1], axis=0)
    skew = np.abs(np.einsum("ain,ain->an", axes, axes[[1, 2, 0]])).max(0)
    axes[2] = third
    # The few that are left: those without thickness, and those without a shape, which one edit can make.
    if len(rest := np.flatnonzero(~((skew < SQUARE) & np.isfinite(lengths).all(0)))):
        directions, sizes, _ = np.linalg.svd(np.nan_to_num(stretched[..., rest].T, posinf=0, neginf=0))
        directions[:, :, 2] *= np.linalg.det(directions)[:, None]
        axes[..., rest], lengths[:, rest] = directions.T, sizes.T
    return lengths.T, quaternions_of(axes.T)


def _make_perpendicular(first: Floats, second: Floats) -> None:
    """Mixes two vectors (3, n), in place, by the least rotation that does so."""
    overlap = np.einsum("in,in->n", first, second)
    gap = np.einsum("in,in->n", first, first) - np.einsum("in,in->n", second, second)
    angle = 0.5 * np.arctan2(2 * overlap * np.copysign(1, gap), np.abs(gap))
    cosine, sine = np.cos(angle), np.sin(angle)
    first[:], second[:] = cosine * first + sine * second, cosine * second - sine * first
