"""How much of each view other photos show too, judged from the cameras and the depth of the seed points."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..splats import Camera, Doubles
from ..splats.paths import meeting_point
from .capture import Capture

SAMPLED_SEEDS = 2000
FEWEST_SEEDS_SEEN = 10
NEIGHBOURS = 24
WIDEST_ANGLE = np.radians(35)  # between two looks at a surface; any wider, and it hardly looks the same
PROBES = np.stack(np.meshgrid(*2 * [np.linspace(0.1, 0.9, 5)]), -1).reshape(-1, 2)  # in fractions of a picture


def subject_depth(cameras: Sequence[Camera], extent: float) -> float:
    """How far ahead the cameras' axes come closest to each other; a guess if they do not converge."""
    poses = np.array([camera.world_from_camera for camera in cameras])
    _, depth = meeting_point(poses[:, :3, 3] - poses[:, :3, 3].mean(0), poses[:, :3, 2])
    return depth if 0.2 * extent < depth < 20 * extent else 2 * extent


class Layout:
    """Where the views stand, and what they look at."""

    def __init__(self, capture: Capture) -> None:
        self._cameras = cameras = [view.camera for view in capture.views]
        self._eyes = capture.camera_positions
        self._poses = np.array([camera.camera_from_world[:3] for camera in cameras])
        self._lenses = np.array([_lens(camera) for camera in cameras])
        self._photos = np.unique([str(view.photo) for view in capture.views], return_inverse=True)[1]
        self._depths = self._subject_depths(capture)
        self._places = np.hstack([self._eyes, self._eyes + self._depths[:, None] * self._poses[:, 2, :3]])

    def nearest(self, view: int, among: NDArray[np.intp], count: int) -> NDArray[np.intp]:
        """The views of other photos that stand and look most alike."""
        others = among[self._photos[among] != self._photos[view]]
        offsets = self._places[others] - self._places[view]
        nearest: NDArray[np.intp] = others[np.argsort(np.einsum("ni,ni->n", offsets, offsets))[:count]]
        return nearest

    def overlaps(self) -> Doubles:
        """For each view, the share of it that another photo shows from a similar side."""
        views = np.arange(len(self._eyes))
        return np.array([self._overlap(view, self.nearest(view, views, NEIGHBOURS)) for view in range(len(views))])

    def _overlap(self, view: int, others: NDArray[np.intp]) -> float:
        camera = self._cameras[view]
        probes = camera.unproject(PROBES * (camera.width, camera.height), self._depths[view])
        ours, theirs = probes - self._eyes[view], probes - self._eyes[others, None]
        lengths = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=2)
        alike = (ours * theirs).sum(2) > np.cos(WIDEST_ANGLE) * lengths
        return float((alike & (self._depths_if_seen(others, probes) > 0)).any(0).mean())

    def _depths_if_seen(self, views: Sequence[int] | NDArray[np.intp], points: Doubles) -> Doubles:
        """(views, points); 0 for a point outside the picture."""
        local = self._poses[views, :, :3] @ points.T + self._poses[views, :, 3:]
        depths, lenses = local[:, 2:], self._lenses[views, ..., None]
        places = local[:, :2] * lenses[:, 0] + depths * lenses[:, 1]
        seen: Doubles = np.where(((places > 0) & (places < depths)).all(1), depths[:, 0], 0)
        return seen

    def _subject_depths(self, capture: Capture) -> Doubles:
        guess = subject_depth(self._cameras, capture.extent)
        seeds = capture.seed_positions[:: 1 + len(capture.seed_positions) // SAMPLED_SEEDS]
        seen = (depths[depths > 0] for view in range(len(self._eyes)) for depths in self._depths_if_seen([view], seeds))
        return np.array([np.median(depths) if len(depths) >= FEWEST_SEEDS_SEEN else guess for depths in seen])


def _lens(camera: Camera) -> Doubles:
    """The focal lengths and the principal point, in fractions of the picture."""
    return np.array([camera.focal, camera.principal_point], np.float64) / (camera.width, camera.height)
