"""A capture with the changes that were made to its cameras in Blender."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath

import numpy as np

from ..errors import InputError
from ..files import numbered
from ..formats.lineup import Addition, Change, Lineup
from .capture import Capture, View
from .photo_files import read_header
from .reading import require_parallax
from .tracker_lens import tracker_warp
from .video_frames import write_frames

SEED_GREY = 128  # the tracker knows no colours


def empty_capture(source: Path) -> Capture:
    return Capture(source, (), np.empty((0, 3)), np.empty((0, 3), np.uint8))


def edited(capture: Capture, lineup: Lineup, frames: Path, progress: Callable[[int, int], None]) -> Capture:
    """Frames of videos are written into the folder `frames`. `progress` counts them, and may raise to cancel."""
    removed, changes = set(lineup.removed), {change.name: change for change in lineup.changed}
    views = [_changed(view, changes.get(view.name)) for view in capture.views if view.name not in removed]
    views += _added_views(lineup.added, _photos(lineup.added, frames, progress), {view.name for view in views})
    if len(views) < 2:
        cause = f"A capture needs at least two cameras with photos, and the scene has {len(views)}"
        raise InputError(". ".join([cause, *lineup.notes]))
    positions = capture.seed_positions
    if (motion := lineup.seed_motion) is not None:
        positions = positions @ motion[:3, :3].T + motion[:3, 3]
    capture = replace(
        capture,
        views=tuple(sorted(views, key=lambda view: view.name)),
        seed_positions=np.vstack([positions, lineup.added_seeds]),
        seed_colours=np.vstack([capture.seed_colours, np.full(lineup.added_seeds.shape, SEED_GREY, np.uint8)]),
        notes=(*capture.notes, *lineup.notes),
    )
    require_parallax(capture)
    return capture


def _changed(view: View, change: Change | None) -> View:
    """The view keeps its warp, so the photo stays in the frame where Blender shows it."""
    if change is None:
        return view
    lens = change.camera.resized(view.camera.width, view.camera.height) if change.refocused else view.camera
    pose = change.camera if change.moved else view.camera
    return replace(view, camera=replace(lens, camera_from_world=pose.camera_from_world))


def _photos(additions: Sequence[Addition], folder: Path, progress: Callable[[int, int], None]) -> list[Path]:
    frames: dict[str, dict[int, Path]] = {}
    photos = []
    for addition in additions:
        photo = Path(addition.path)
        if addition.frame is not None:
            wanted = frames.setdefault(addition.path, {})
            name = f"{list(frames).index(addition.path)}/{photo.stem}_{addition.frame + 1:06}.jpg"
            photo = wanted[addition.frame] = folder / name
        photos.append(photo)
    for video, wanted in frames.items():
        write_frames(Path(video), wanted, progress)
    return photos


def _added_views(additions: Sequence[Addition], photos: Sequence[Path], taken: set[str]) -> Iterator[View]:
    warp_of = cache(tracker_warp)
    for addition, photo in zip(additions, photos, strict=True):
        name = next(name for name in map(str, numbered(PurePosixPath(photo.name))) if name not in taken)
        taken.add(name)
        size, orientation = read_header(photo)
        warp = warp_of(addition.distortion) if addition.distortion else None
        yield View(name, photo, addition.camera.resized(*size), warp=warp, orientation=orientation)
