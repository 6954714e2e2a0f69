"""Whether a model is right, and whether there can be one."""

import numpy as np
import pycolmap

from ...splats import Doubles
from .links import LEAST_MATCHES, MOST_ERROR, Links
from .pairs import Pair

FEW_PHOTOS = 10  # a smaller model is a failure, unless it has half of the photos
SURE_MATCHES = 30  # a link with fewer may be false, which would pass for parallax
LEAST_PARALLAX = 0.003  # of a photo's longer side. A hand that turns on the spot gives less
SAMPLE = 100  # matches of a link, or links of a capture
FOCALS = np.geomspace(0.35, 1.2, 80)  # over the longer side. With longer ones, a walk along a wall looks like a turn
BENDS = np.linspace(-0.06, 0.18, 9)  # radial distortion, with the longer side as the unit


def agreement(model: pycolmap.Reconstruction, links: Links) -> float:
    """The mean share of a link's matches that the poses explain, counting those that the mapper threw out."""
    placed, shares = set(model.reg_image_ids()), []
    for pair in filter(placed.issuperset, links.matches):
        first, second = map(model.image, pair)
        essential = pycolmap.essential_matrix_from_pose(second.cam_from_world() * first.cam_from_world().inverse())
        lenses = model.camera(first.camera_id), model.camera(second.camera_id)
        ours, theirs = (
            np.asarray(lens.cam_from_img(places))
            for lens, places in zip(lenses, links.places(pair, SAMPLE), strict=True)
        )
        errors = np.array(pycolmap.compute_squared_sampson_error(ours, theirs, essential))
        shares.append(np.mean(errors < lenses[0].cam_from_img_threshold(MOST_ERROR) ** 2))
    return float(np.mean(shares)) if shares else 0.0


def is_usable(model: pycolmap.Reconstruction, photos: int) -> bool:
    enough = model.num_reg_images() >= max(3, min(FEW_PHOTOS, photos / 2))
    return enough and model.compute_mean_observations_per_reg_image() >= LEAST_MATCHES


def lacks_parallax(links: Links, share: float) -> bool:
    """Whether turning the camera, with no step, explains that share of the links."""
    pairs = [pair for pair, matches in links.matches.items() if len(matches) >= SURE_MATCHES]
    pairs = pairs[:: 1 + len(pairs) // SAMPLE]
    moved = 0
    for pair in pairs:
        moved += _parallax(links, pair) > LEAST_PARALLAX
        if moved > len(pairs) * (1 - share):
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
    misses = np.ones(ours.shape[:-1])
    for _round in range(3):  # reweighted, since a turn has no epipolar lines that would have kept false matches out
        left, _, right = np.linalg.svd(ours.mT @ (theirs / (misses[..., None] + 1e-4)))
        misses = np.linalg.norm(ours @ (left @ right) - theirs, axis=-1)
    return float((np.median(misses, axis=-1) * focals[1]).min())


def _rays(places: Doubles, focals: Doubles) -> Doubles:
    """Unit vectors (bends, focals, places, 3)."""
    rays = np.empty((len(BENDS), len(focals), len(places), 3))
    rays[..., :2] = places * (1 + BENDS[:, None, None, None] * (places**2).sum(1, keepdims=True))
    rays[..., 2] = focals[:, None]
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    return rays
