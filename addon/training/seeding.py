"""The splats that training starts from."""

import numpy as np
import scipy

from ..capture import Capture
from ..capture.overlap import subject_depth
from ..splats import SH_CONSTANT, Camera, Doubles, Splats
from .sparse_seeds import with_enough_seeds

SEED_OPACITY = 0.1
NEIGHBOURS = 3
RANDOM_SEEDS = 100_000


def seed_splats(
    capture: Capture, cameras: list[Camera], sh_degree: int, most: int, random: np.random.Generator
) -> Splats:
    """A round splat at each seed point, as large as the gaps to its neighbours. The cameras come recentred."""
    capture = with_enough_seeds(capture)
    if len(capture.seed_positions) > NEIGHBOURS:
        chosen = random.permutation(len(capture.seed_positions))[:most]
        positions, colours = capture.seed_positions[chosen] - capture.origin, capture.seed_colours[chosen] / 255
    else:
        positions = random_positions(cameras, capture.extent, min(most, RANDOM_SEEDS), random)
        colours = np.full_like(positions, 0.5)
    count = len(positions)

    distances, _ = scipy.spatial.KDTree(positions).query(positions, range(2, NEIGHBOURS + 2), workers=-1)
    gaps = np.sqrt(np.mean(distances**2, axis=1)).clip(6e-5 * capture.extent, capture.extent)
    harmonics = np.zeros((count, (sh_degree + 1) ** 2, 3), np.float32)
    harmonics[:, 0] = (colours - 0.5) / SH_CONSTANT
    return Splats(
        positions=positions.astype(np.float32),
        scales=np.repeat(gaps[:, None], 3, axis=1).astype(np.float32),
        rotations=np.tile(np.float32([1, 0, 0, 0]), (count, 1)),
        opacities=np.full(count, SEED_OPACITY, np.float32),
        harmonics=harmonics,
    )


def random_positions(cameras: list[Camera], extent: float, count: int, random: np.random.Generator) -> Doubles:
    """Points that the cameras see, about as far away as what they look at."""
    seers, places = random.integers(len(cameras), size=count), random.random((count, 2))
    depths = subject_depth(cameras, extent) * random.uniform(0.6, 1.4, count)
    positions = np.empty((count, 3))
    for number, camera in enumerate(cameras):
        seen = np.flatnonzero(seers == number)
        positions[seen] = camera.unproject(places[seen] * (camera.width, camera.height), depths[seen])
    return positions
