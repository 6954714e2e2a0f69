"""The splats that training starts from."""

import numpy as np
from scipy.spatial import KDTree

from ..capture import Capture
from ..splats import SH_CONSTANT, Camera, Doubles, Splats
from ..splats.paths import meeting_point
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

    distances, _ = KDTree(positions).query(positions, range(2, NEIGHBOURS + 2), workers=-1)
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
    poses = np.array([camera.world_from_camera for camera in cameras])
    sizes, centres, focals = np.array(
        [((camera.width, camera.height), camera.principal_point, camera.focal) for camera in cameras]
    ).transpose(1, 0, 2)
    seer = random.integers(len(cameras), size=count)
    rays = np.c_[(random.random((count, 2)) * sizes[seer] - centres[seer]) / focals[seer], np.ones(count)]
    depths = subject_distance(poses, extent) * random.uniform(0.6, 1.4, (count, 1))
    return np.einsum("nij,nj->ni", poses[seer, :3, :3], rays * depths) + poses[seer, :3, 3]  # type: ignore[no-any-return]


def subject_distance(world_from_cameras: Doubles, extent: float) -> float:
    """How far ahead the cameras' axes come closest to each other; a guess if they do not converge."""
    _, distance = meeting_point(world_from_cameras[:, :3, 3], world_from_cameras[:, :3, 2])
    return distance if 0.2 * extent < distance < 20 * extent else 2 * extent
