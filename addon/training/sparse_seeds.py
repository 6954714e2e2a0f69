"""More seed points where there are only a few, as from Blender's tracker. Density control cannot grow from so few."""

from dataclasses import replace

import numpy as np

from ..capture import Capture
from ..capture.edits import SEED_GREY

ENOUGH_SEEDS = 100
ADDED_SEEDS = 20_000
MOST_VIEWS = 100
DEPTH_SPREAD = 0.2


def with_enough_seeds(capture: Capture) -> Capture:
    """Scatters points over the photos, each about as far away as the seed point that is nearest in the picture."""
    seeds, random = capture.seed_positions, np.random.default_rng(0)
    if not 0 < len(seeds) < ENOUGH_SEEDS:
        return capture
    views, groups = capture.views[:: 1 + len(capture.views) // MOST_VIEWS], [seeds]
    count = ADDED_SEEDS // len(views)
    for view in views:
        camera, pose = view.camera, view.camera.camera_from_world
        depths = seeds @ pose[2, :3] + pose[2, 3]
        if not (ahead := depths > 0).any():
            continue
        pixels = random.random((count, 2)) * (camera.width, camera.height)
        nearest = np.linalg.norm(pixels[:, None] - camera.project(seeds[ahead]), axis=2).argmin(1)
        distances = depths[ahead][nearest] * random.uniform(1 - DEPTH_SPREAD, 1 + DEPTH_SPREAD, count)
        groups.append(camera.unproject(pixels, distances))
    positions = np.vstack(groups)
    grey = np.full((len(positions) - len(seeds), 3), SEED_GREY, np.uint8)
    return replace(capture, seed_positions=positions, seed_colours=np.vstack([capture.seed_colours, grey]))
