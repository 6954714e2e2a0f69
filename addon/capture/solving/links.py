"""Matching photos, and handing the matches to COLMAP."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pycolmap
from numpy.typing import NDArray

from ...splats import Doubles
from .descriptors import Descriptors, Matches, match
from .pairs import Pair, Pairs, connected_parts
from .progress import Report, each
from .scratch import Subject, array_file

LEAST_MATCHES = 20
MOST_ERROR = 2.0  # working pixels from the epipolar line. With more, a dominant plane often gives a wrong geometry
JOINING_TRIES = (4, 12, 24)  # for each stray photo, round by round
GRID = 8


class Links:
    """The verified matches between photos. Photos and lenses have the same numbers in COLMAP as here."""

    def __init__(self, subjects: Sequence[Subject], folder: Path, report: Report) -> None:
        self.subjects, self._report = subjects, report
        photos = range(len(subjects))
        self.keypoints: list[Doubles] = [np.load(array_file(folder, photo, "keypoints")) for photo in photos]
        self.matches: dict[Pair, Matches] = {}
        self._descriptors = Descriptors([array_file(folder, photo, "descriptors") for photo in photos])
        self._pairs = Pairs(self._descriptors.likeness())

    @property
    def parts(self) -> NDArray[np.intp]:
        return connected_parts(self._pairs.linked)

    def find(self) -> None:
        self._try("Matching photos", self._pairs.alike(6) + self._pairs.consecutive())
        for count in 2, 1:
            self._try("Matching distant photos", self._pairs.far(count))
        for count in JOINING_TRIES:
            self._try("Joining the parts", self._pairs.across(self.parts, count))
        self._try("Strengthening the links", self._pairs.bracing(1))

    def widen(self, placed: NDArray[np.bool_], count: int) -> bool:
        """Matches the other photos with more of the placed ones. Whether that linked any."""
        before = len(self.matches)
        self._try("Joining the parts", self._pairs.towards(placed, count))
        self._try("Strengthening the links", self._pairs.bracing(2))
        return len(self.matches) > before

    def places(self, pair: Pair, most: int) -> tuple[Doubles, Doubles]:
        """Where an even sample of a link's matches lies in each of its photos."""
        matches = self.matches[pair][:: 1 + len(self.matches[pair]) // most]
        return self.keypoints[pair[0]][matches[:, 0]], self.keypoints[pair[1]][matches[:, 1]]

    def for_colmap(self, share: float, least: int) -> pycolmap.DatabaseCache:
        """With a `share` of each link's matches, or `least` if that is more."""
        sightings = [np.zeros(len(keypoints), int) for keypoints in self.keypoints]
        for (first, second), matches in self.matches.items():
            sightings[first][matches[:, 0]] += 1
            sightings[second][matches[:, 1]] += 1
        with pycolmap.Database.open(":memory:") as database:
            for lens, subject in {subject.lens: subject for subject in self.subjects}.items():
                database.write_camera(_camera(lens, subject), use_camera_id=True)
            for photo, subject in enumerate(self.subjects):
                image = pycolmap.Image(name=str(photo), camera_id=subject.lens, image_id=photo)
                database.write_image(image, use_image_id=True)
                database.write_keypoints(photo, self.keypoints[photo])
            for (first, second), matches in self.matches.items():
                seen = sightings[first][matches[:, 0]] + sightings[second][matches[:, 1]]
                order = _spread(self.keypoints[first][matches[:, 0]] / self.subjects[first].working_size, seen)
                geometry = pycolmap.TwoViewGeometry()
                geometry.config = pycolmap.TwoViewGeometryConfiguration.UNCALIBRATED
                geometry.inlier_matches = matches[order[: max(least, round(share * len(matches)))]]
                database.write_two_view_geometry(first, second, geometry)
            return pycolmap.DatabaseCache.create(database, pycolmap.DatabaseCacheOptions({"load_all_images": True}))

    def _try(self, stage: str, pairs: Sequence[Pair]) -> None:
        for matches, pair in zip(each(stage, self._verified, pairs, self._report), pairs, strict=True):
            if len(matches) >= LEAST_MATCHES:
                self.matches[pair] = matches
                self._pairs.link(*pair)

    def _verified(self, pair: Pair) -> Matches:
        first, second = pair
        options = pycolmap.TwoViewGeometryOptions()
        options.min_num_inliers, options.ransac.max_error, options.ransac.random_seed = LEAST_MATCHES, MOST_ERROR, 0
        # Two unknown lenses, even if it is one: COLMAP then fits a fundamental matrix, which is much the quickest.
        lenses = [
            pycolmap.Camera.create_from_model_name(photo, "PINHOLE", 1, *self.subjects[photo].working_size)
            for photo in pair
        ]
        matches = match(self._descriptors.of(first), self._descriptors.of(second))
        geometry = pycolmap.estimate_two_view_geometry(
            lenses[0], self.keypoints[first], lenses[1], self.keypoints[second], matches, options
        )
        watermark = geometry.config == int(pycolmap.TwoViewGeometryConfiguration.WATERMARK)
        return matches[:0] if watermark else geometry.inlier_matches


def _camera(lens: int, subject: Subject) -> pycolmap.Camera:
    camera = pycolmap.Camera.create_from_model_name(
        lens, "SIMPLE_RADIAL", subject.focal or max(subject.working_size), *subject.working_size
    )
    camera.has_prior_focal_length = subject.focal is not None
    return camera


def _spread(places: Doubles, sightings: NDArray[np.intp]) -> NDArray[np.intp]:
    """An order of places (n, 2) in the unit square: the most seen one of every cell, then the next of each, and so on.

    Links thus agree on the features that they keep, which makes long tracks, and the edges of the photo are covered.
    """
    cells = (places * GRID).astype(int) @ (1, GRID)
    order = np.lexsort((-sightings, cells))
    ranks = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    return order[np.lexsort((-sightings[order], ranks))]
