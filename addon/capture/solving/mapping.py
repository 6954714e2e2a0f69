"""Placing the photos one by one with COLMAP's incremental mapper, on a part of the matches."""

import contextlib
from collections.abc import Callable

import numpy as np
import pycolmap
from numpy.typing import NDArray

from ...threads import CORES
from .checks import agreement
from .links import JOINING_TRIES, Links
from .progress import Report

SHARE, LEAST_MATCHES = 0.2, 150  # of each link
SEED_PHOTOS = 10
GOOD_SEED = 0.9  # right seeds agree with over 90% of their matches, and wrong ones with under 75%
# A guess of the focal length over the photo's longer side, and the least angle in degrees between the first two photos.
# A guess that is too long does less harm than one that is too short.
STARTS = ((1.2, 16), (0.8, 16), (1.8, 8), (1.2, 8), (0.5, 8), (3.0, 4), (0.9, 4))
TRUSTING_STARTS = 2


class _Enough(Exception):
    pass


def place(links: Links, report: Report) -> pycolmap.Reconstruction:
    """The largest model, which may be empty."""
    best, untried = pycolmap.Reconstruction(), np.ones(len(links.subjects), bool)
    for _ in range(3):  # a model may be stuck in a corner of the scene
        parts = links.parts
        sizes = np.bincount(parts, untried)
        if sizes.max() <= max(2, best.num_reg_images()):
            break
        cache = links.for_colmap(SHARE, LEAST_MATCHES)
        model = _seed(links, cache, untried & (parts == sizes.argmax()), report)
        if not model.num_reg_images():
            break
        _grow(model, cache, report)
        for count in JOINING_TRIES:
            if not links.widen(_placed(model, links), count):
                break
            _grow(model, links.for_colmap(SHARE, LEAST_MATCHES), report)
        untried &= ~_placed(model, links)
        best = max(best, model, key=pycolmap.Reconstruction.num_reg_images)
    return best


def _placed(model: pycolmap.Reconstruction, links: Links) -> NDArray[np.bool_]:
    return np.isin(np.arange(len(links.subjects)), model.reg_image_ids())


def _seed(
    links: Links, cache: pycolmap.DatabaseCache, among: NDArray[np.bool_], report: Report
) -> pycolmap.Reconstruction:
    """A model of a few photos. A wrong focal length or first pair bends all that follows, so several are tried."""
    strengths = np.zeros(len(among))
    for pair, matches in links.matches.items():
        strengths[list(pair)] += len(matches)
    firsts = [int(photo) for photo in np.argsort(-strengths) if among[photo]]
    best, best_score = pycolmap.Reconstruction(), 0.0
    for attempt, (guess, angle) in enumerate(STARTS):
        report("Finding a start", attempt, len(STARTS))
        # EXIF is doubted in the end too, since cropping leaves it as it was.
        guessed = {subject.lens for subject in links.subjects if subject.focal is None or attempt >= TRUSTING_STARTS}
        model = _start(cache, firsts[attempt * len(firsts) // (2 * len(STARTS))], angle, guess, guessed)
        score = agreement(model, links) * model.num_reg_images() / min(SEED_PHOTOS, len(firsts))
        if score > best_score:
            best, best_score = model, score
        if score > GOOD_SEED:
            break
    return best


def _start(
    cache: pycolmap.DatabaseCache, first: int, angle: float, guess: float, guessed: set[int]
) -> pycolmap.Reconstruction:
    options, models = _options(growth=1.1), pycolmap.ReconstructionManager()
    options.init_image_id1, options.init_num_trials, options.mapper.init_min_tri_angle = first, 5, angle
    pipeline = pycolmap.IncrementalPipeline(options, cache, models)
    for lens in guessed:
        camera = pipeline.database_cache.camera(lens)
        camera.focal_length, camera.has_prior_focal_length = guess * max(camera.width, camera.height), True

    def doubt_the_guess() -> None:  # so that a lens which joins later has its own focal length estimated
        for lens in guessed:
            models.get(0).camera(lens).has_prior_focal_length = False

    def stop_when_enough() -> None:
        if models.get(0).num_reg_images() >= SEED_PHOTOS:
            raise _Enough

    pipeline.add_callback(int(pycolmap.IncrementalPipelineCallback.INITIAL_IMAGE_PAIR_REG_CALLBACK), doubt_the_guess)
    _after_each_photo(pipeline, stop_when_enough)
    with contextlib.suppress(_Enough):
        pipeline.run()
    return models.get(0) if models.size() else pycolmap.Reconstruction()


def _grow(model: pycolmap.Reconstruction, cache: pycolmap.DatabaseCache, report: Report) -> None:
    options = _options(growth=1.3)
    pipeline = pycolmap.IncrementalPipeline(options, cache, pycolmap.ReconstructionManager())
    mapper = pycolmap.IncrementalMapper(cache)
    _after_each_photo(pipeline, lambda: report("Placing photos", model.num_reg_images(), cache.num_images()))
    pipeline.reconstruct_sub_model(mapper, options.get_mapper(), model)


def _after_each_photo(pipeline: pycolmap.IncrementalPipeline, action: Callable[[], None]) -> None:
    pipeline.add_callback(int(pycolmap.IncrementalPipelineCallback.NEXT_IMAGE_REG_CALLBACK), action)


def _options(growth: float) -> pycolmap.IncrementalPipelineOptions:
    """Adjusts the whole model each time that it has grown by `growth`, and never to full precision."""
    options = pycolmap.IncrementalPipelineOptions()
    options.num_threads, options.random_seed = CORES, 0
    options.multiple_models = options.extract_colors = False
    options.load_all_images = True
    options.mapper.init_max_error = 2
    options.ba_global_frames_ratio = options.ba_global_points_ratio = growth
    options.ba_global_max_refinements, options.ba_global_max_num_iterations = 2, 30
    options.ba_local_max_refinements, options.ba_local_max_num_iterations = 1, 8
    options.ba_global_function_tolerance, options.ba_local_function_tolerance = 1e-5, 1e-3
    return options
