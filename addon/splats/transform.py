"""Moving, turning, scaling and mirroring splats, so that they look the same from the moved camera."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .arrays import Doubles, Floats
from .harmonics import turning_matrix
from .splats import Splats

EVEN = 1e-6  # scale factors this close count as one: Blender's matrices are float32
FAR = 1e4  # float32 steps by a thousandth out here


def transformed(splats: Splats, matrix: Doubles) -> Splats:
    """The splats under any affine map (4, 4). Colours and `up` follow its rotation and mirroring, not its stretch.

    The map acts on `origin + positions`. The origin stays zero unless the splats are moved very far.
    """
    linear, shift = matrix[:3, :3], matrix[:3, 3]
    positions, origin = splats.positions @ linear.T, linear @ splats.origin
    if splats.origin.any() or np.abs(shift).max() > FAR:
        origin += shift
    else:
        positions += shift

    orthogonal = nearest_orthogonal(linear)
    factors = np.linalg.svd(linear, compute_uv=False)
    if factors[0] - factors[2] <= EVEN * factors[0]:
        # An ellipsoid is symmetric about its centre, so a reflection and its negative do the same to it.
        turn = quaternions_of(orthogonal[None] * np.linalg.det(orthogonal))[0]
        scales, rotations = splats.scales * factors[1], splats.rotations @ _left_product(turn).T
    else:
        scales, rotations = _stretched(splats, linear)
    return replace(
        splats,
        positions=positions.astype(np.float32),
        scales=scales.astype(np.float32),
        rotations=rotations.astype(np.float32),
        harmonics=turning_matrix(orthogonal, splats.sh_degree).astype(np.float32) @ splats.harmonics,
        origin=origin,
        up=None if splats.up is None else orthogonal @ splats.up,
    )


def joined(parts: Sequence[Splats]) -> Splats:
    """One set, with the first part's origin, the highest degree, and the screen filter of the largest part."""
    origin, terms = parts[0].origin, max(part.harmonics.shape[1] for part in parts)
    harmonics = [np.pad(part.harmonics, ((0, 0), (0, terms - part.harmonics.shape[1]), (0, 0))) for part in parts]
    return Splats(
        positions=np.concatenate([part.positions + (part.origin - origin) for part in parts]).astype(np.float32),
        scales=np.concatenate([part.scales for part in parts]),
        rotations=np.concatenate([part.rotations for part in parts]),
        opacities=np.concatenate([part.opacities for part in parts]),
        harmonics=np.concatenate(harmonics),
        origin=origin,
        antialiased=max(parts, key=len).antialiased,
    )


def nearest_orthogonal(linear: Doubles) -> Doubles:
    """The rotation or reflection in each linear map (..., 3, 3), without its stretch."""
    left, _, right = np.linalg.svd(linear)
    return np.asarray(left @ right, np.float64)


def rotation_matrices(quaternions: Floats | Doubles) -> Doubles:
    """(n, 3, 3) from quaternions (n, 4), w first, of any length."""
    w, x, y, z = (quaternions / np.linalg.norm(quaternions, axis=1, keepdims=True)).T.astype(np.float64)
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
        [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
        [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
    ]
    return np.array(rows).transpose(2, 0, 1)


def quaternions_of(rotations: Doubles) -> Doubles:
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
    return np.asarray(best / np.linalg.norm(best, axis=1, keepdims=True), np.float64)


def _left_product(quaternion: Doubles) -> Doubles:
    w, x, y, z = quaternion
    return np.array([[w, -x, -y, -z], [x, w, -z, y], [y, z, w, -x], [z, -y, x, w]])


def _stretched(splats: Splats, linear: Doubles) -> tuple[Doubles, Doubles]:
    """Scales and rotations of the ellipsoids after an uneven scale, which gives them new axes."""
    with np.errstate(invalid="ignore"):  # a splat without a shape, which one edit can make, must not stop the rest
        axes = linear @ (rotation_matrices(splats.rotations) * splats.scales[:, None, :])
    axes[~np.isfinite(axes).all(axis=(1, 2))] = 0
    variances, directions = np.linalg.eigh(axes @ axes.transpose(0, 2, 1))
    directions[:, :, 0] *= np.linalg.det(directions)[:, None]
    return np.sqrt(np.maximum(variances, 0)), quaternions_of(directions)
