"""What a camera has for a background, frame by frame, and what Blender's tracker knows about it."""

import contextlib
import re
from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np

from ...errors import InputError
from ...formats.lineup import Distortion
from ...splats import Doubles
from .. import objects

# The tracker's names for each lens model's radial and tangential coefficients.
COEFFICIENTS = {
    "POLYNOMIAL": (("k1", "k2", "k3"), ()),
    "DIVISION": (("division_k1", "division_k2"), ()),
    "NUKE": (("nuke_k1", "nuke_k2"), ("nuke_p1", "nuke_p2")),
    "BROWN": (("brown_k1", "brown_k2", "brown_k3", "brown_k4"), ("brown_p1", "brown_p2")),
}
USUAL = ("JPEG", "PNG")
NUMBERED = re.compile(r"(.*?)(\d+)(\D*)")


@dataclass(frozen=True)
class Footage:
    """A still, an image sequence or a video."""

    source: bpy.types.Image | bpy.types.MovieClip
    background: bpy.types.CameraBackgroundImage | None  # None if only a Camera Solver names the clip
    is_solved: bool = False  # the camera follows this clip's solution

    @property
    def clip(self) -> bpy.types.MovieClip | None:
        return self.source if isinstance(self.source, bpy.types.MovieClip) else None

    @property
    def moves(self) -> bool:
        return self.source.source in {"SEQUENCE", "MOVIE"}

    @property
    def path(self) -> Path:
        return objects.file_of(self.source)

    def size(self) -> tuple[int, int]:
        """Of the pixels as they are stored. Blender would decode a whole photo to tell."""
        from PIL import Image

        with contextlib.suppress(OSError, Image.DecompressionBombError), Image.open(self.path, formats=USUAL) as image:
            return image.size
        width, height = self.source.size
        if not width * height:
            raise InputError(f"{self.path}: is damaged, or is not a picture that Blender reads")
        return width, height

    def pictures(self, frames: range) -> dict[int, tuple[Path, int | None]]:
        """For each of the scene's frames that has a picture: its file, and its number if that is a video."""
        numbers = self._clip_numbers(frames) if self.clip else self._image_numbers(frames)
        path = self.path
        if self.source.source == "MOVIE":
            count = self.source.frame_duration
            return {frame: (path, number - 1) for frame, number in numbers.items() if 1 <= number <= count}
        if not (match := NUMBERED.fullmatch(path.stem)):
            return {}
        head, digits, tail = match.groups()
        first = int(digits) - 1 if self.clip else 0  # a clip counts from the file that was opened
        files = {frame: path.with_stem(f"{head}{first + at:0{len(digits)}}{tail}") for frame, at in numbers.items()}
        return {frame: (file, None) for frame, file in files.items() if file.is_file()}

    def _clip_numbers(self, frames: range) -> dict[int, int]:
        clip = self.source
        known = solution(clip) if self.is_solved else frames
        return {frame: frame - clip.frame_start + 1 + clip.frame_offset for frame in frames if frame in known}

    def _image_numbers(self, frames: range) -> dict[int, int]:
        assert self.background
        user = self.background.image_user
        shown = range(user.frame_start, user.frame_start + user.frame_duration)
        return {frame: frame - user.frame_start + 1 + user.frame_offset for frame in frames if frame in shown}


def footage_of(camera: bpy.types.Object, scene: bpy.types.Scene) -> Footage | None:
    """The first background that is switched on, or else the clip that the camera was solved from."""
    solver = next((each for each in camera.constraints if each.type == "CAMERA_SOLVER" and each.enabled), None)
    solved = solver and (scene.active_clip if solver.use_active_clip else solver.clip)
    for background in camera.data.background_images:
        clip = (solved or scene.active_clip) if background.use_camera_clip else background.clip
        source = background.image if background.source == "IMAGE" else clip
        if source and background.show_background_image and source.filepath:
            return Footage(source, background, source == solved)
    return Footage(solved, None, is_solved=True) if solved else None


def solution(clip: bpy.types.MovieClip) -> dict[int, Doubles]:
    """For each of the scene's frames that was solved, the camera's matrix among the bundles."""
    cameras = _camera_track(clip).reconstruction.cameras
    return {camera.frame + clip.frame_start - 1: np.array(camera.matrix, np.float64) for camera in cameras}


def bundles(clip: bpy.types.MovieClip) -> Doubles:
    places = [track.bundle for track in _camera_track(clip).tracks if track.has_bundle]
    return np.array(places, np.float64).reshape(-1, 3)


def lens_of(clip: bpy.types.MovieClip) -> Distortion:
    lens, (width, height) = clip.tracking.camera, clip.size
    radial, tangential = ([getattr(lens, name) for name in names] for names in COEFFICIENTS[lens.distortion_model])
    p1, p2 = tangential or (0.0, 0.0)
    return Distortion(
        lens.distortion_model,
        focal=(lens.focal_length_pixels / width, lens.focal_length_pixels * lens.pixel_aspect / height),
        centre=((1 + lens.principal_point[0]) / 2, (1 - lens.principal_point[1]) / 2),
        radial=tuple(radial),
        tangential=(p1, p2),
    )


def _camera_track(clip: bpy.types.MovieClip) -> bpy.types.MovieTrackingObject:
    return next(tracked for tracked in clip.tracking.objects if tracked.is_camera)
