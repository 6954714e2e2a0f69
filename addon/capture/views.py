"""From photos with real lenses to pinhole views."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..formats.lens import Lens
from ..splats import Camera, Doubles
from .capture import View
from .colmap_client import undistort
from .photo_files import SIDEWAYS
from .warps import CUBE_FACES

ASPECT_TOLERANCE = 0.02  # beyond the pixel that rounding a reduced size may add


@dataclass(frozen=True, eq=False)
class Shot:
    """A photo as a model places it."""

    name: str
    photo: Path
    mask: Path | None
    stored_size: tuple[int, int]
    orientation: int
    lens: Lens
    camera_from_world: Doubles

    def _fits(self, width: int, height: int) -> bool:
        aspect = width / height * self.lens.height / self.lens.width
        return abs(aspect - 1) < ASPECT_TOLERANCE + 1 / min(width, height)

    @property
    def solved_upright(self) -> bool:
        """COLMAP ignores EXIF orientation and some programs apply it. The lens's shape tells which this was."""
        if self._fits(*self.stored_size) or not self._fits(*self.stored_size[::-1]):
            return False
        if self.orientation not in SIDEWAYS:
            raise InputError(
                "{}: is {}x{} but its camera is {}x{}: it was rotated after the poses were solved".format(
                    self.photo, *self.stored_size, self.lens.width, self.lens.height
                )
            )
        return True

    @property
    def size(self) -> tuple[int, int]:
        return self.stored_size[::-1] if self.solved_upright else self.stored_size

    @property
    def is_reshaped(self) -> bool:
        return not self._fits(*self.size)


def pinhole_views(shots: Sequence[Shot], source: Path) -> list[View]:
    """One view a shot, or six for a 360° photo, sorted by name."""
    bent = [shot for shot in shots if not shot.lens.is_pinhole and shot.lens.model != "EQUIRECTANGULAR"]
    lenses = list(dict.fromkeys((shot.lens, shot.size) for shot in bent))
    undistorted = dict(zip(lenses, undistort(lenses, source), strict=True))
    views = []
    for shot in shots:
        if shot.lens.is_pinhole:
            views.append(_view(shot, shot.lens.pinhole().resized(*shot.size)))
        elif shot.lens.model == "EQUIRECTANGULAR":
            views += _cube_views(shot)
        else:
            camera, warp = undistorted[shot.lens, shot.size]
            views.append(replace(_view(shot, camera), warp=warp))
    return sorted(views, key=lambda view: view.name)


def _view(shot: Shot, camera: Camera) -> View:
    camera = replace(camera, camera_from_world=camera.camera_from_world @ shot.camera_from_world)
    return View(shot.name, shot.photo, camera, shot.mask, None, shot.orientation, shot.solved_upright)


def _cube_views(shot: Shot) -> list[View]:
    half = max(1, round(shot.size[0] / (2 * np.pi)))  # the photo's own detail at the middle of a face
    views = []
    for side, face in CUBE_FACES.items():
        turn = np.eye(4)
        turn[:3, :3] = face.face_from_camera
        view = _view(shot, Camera(2 * half, 2 * half, (half, half), (half, half), turn))
        views.append(replace(view, name=f"{shot.name}#{side}", warp=face))
    return views
