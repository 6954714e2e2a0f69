"""Small sets of splats, and maps to put them through."""

import numpy as np

from splatsmith.addon.splats import SH_CONSTANT, Splats
from splatsmith.addon.splats.transform import rotation_matrices


def random_splats(count=300, degree=3, seed=0, size=0.08, **fields):
    """Within a unit of the origin, of every shape, and with colours that depend strongly on the view."""
    random = np.random.default_rng(seed)
    rotations = random.normal(size=(count, 4))
    arrays = (
        random.uniform(-1, 1, (count, 3)),
        size * np.exp(random.normal(0, 0.7, (count, 3))),
        rotations / np.linalg.norm(rotations, axis=1, keepdims=True),
        random.uniform(0.05, 1, count),
        random.normal(0, 0.3, (count, (degree + 1) ** 2, 3)),
    )
    return Splats(*(array.astype(np.float32) for array in arrays), **fields)


def balls(positions, colours, size=0.3, opacity=1.0):
    count = len(positions)
    arrays = (
        positions,
        np.full((count, 3), size),
        np.tile([1, 0, 0, 0], (count, 1)),
        np.full(count, opacity),
        (np.reshape(colours, (count, 1, 3)) - 0.5) / SH_CONSTANT,
    )
    return Splats(*(np.array(array, np.float32) for array in arrays))


def affine(scale=(1, 1, 1), turn=(1, 2, 3, 4), shift=(0.2, -0.1, 0.3)):
    matrix = np.eye(4)
    matrix[:3, :3] = rotation_matrices(np.array([turn], float))[0] * scale
    matrix[:3, 3] = shift
    return matrix


MAPS = {
    "turned": affine(),
    "scaled": affine((1.4, 1.4, 1.4)),
    "mirrored": affine((-0.8, 0.8, 0.8)),
    "stretched": affine((0.5, 1.5, -1)),
    "sheared": affine((0.5, 1.5, 1)) @ affine(turn=(3, 1, 0, 2)),
}
