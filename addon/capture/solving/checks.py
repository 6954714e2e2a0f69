"""Whether a model is right, and whether there can be one."""

import numpy as np
import pycolmap

from ...splats import Doubles
from .links import MOST_ERROR, Links
from .pairs import Pair

SAMPLE = 100  # matches of a link, or links of a capture
FOCALS = np.geomspace(0.35, 1.6, 100)  # over the longer side. With longer ones, a walk along a wall looks like a turn
BENDS = np.linspace(-0.06, 0.18, 9)  # radial distortion, with the longer side as the unit


def agreement(model: pycolmap.Reconstruction, links: Links) -> float:
    """The share of a link's matches that the poses explain, on average. Unlike the model's own error, it counts the
    matches that the mapper threw out."""
    placed, shares = set(model.reg_image_ids()), []
    for pair in filter(placed.issuperset, links.matches):
        first, second = map(model.image, pair)
        essential = pycolmap.essential_matrix_from_pose(second.cam_from_world() * first.cam_from_world().inverse())
        ours, theirs = links.places(pair, SAMPLE)
        errors = pycolmap.compute_squared_sampson_error(
            first.camera.cam_from_img(ours), second.camera.cam_from_img(theirs), essential
        )
        shares.append(np.mean(np.array(errors) < first.camera.cam_from_img_threshold(MOST_ERROR) ** 2))
    return float(np.mean(shares)) if shares else 0.0


def lacks_parallax(links: Links, least: float) -> bool:
    """Whether turning the camera explains nine links in ten, to within `least` of a photo's longer side."""
    pairs = list(links.matches)[:: 1 + len(links.matches) // SAMPLE]
    moved = 0
    for pair in pairs:
        moved += _parallax(links, pair) > least
        if moved > len(pairs) / 10:
            return False
    return bool(pairs)


def _parallax(links: Links, pair: Pair) -> float:
    """What is left of the matches' motion after the best turn, with the lens that leaves least."""
    subjects = [links.subjects[photo] for photo in pair]
    known = [subject.focal / max(subject.working_size) for subject in subjects if subject.focal]
    focals = np.outer(known, np.geomspace(0.85, 1.15, 30)) if len(known) == 2 else np.array([FOCALS, FOCALS])
    ours, theirs = (
        _rays((places - np.divide(subject.working_size, 2)) / max(subject.working_size), candidates)
        for places, subject, candidates in zip(links.places(pair, SAMPLE), subjects, focals, strict=True)
    )
    left, _, right = np.linalg.svd(ours.mT @ theirs)
    misses = np.median(np.linalg.norm(ours @ (left @ right) - theirs, axis=-1), axis=-1)
    return float((misses * focals[1]).min())


def _rays(places: Doubles, focals: Doubles) -> Doubles:
    """Unit vectors (bends, focals, places, 3)."""
    rays = np.empty((len(BENDS), len(focals), len(places), 3))
    rays[..., :2] = places * (1 + BENDS[:, None, None, None] * (places**2).sum(1, keepdims=True))
    rays[..., 2] = focals[:, None]
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    return rays
