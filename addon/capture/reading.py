"""Reading a capture from a COLMAP model or a transforms file."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..formats import colmap, ply
from ..formats.transforms_json import Frame, read_transforms
from ..splats import Bytes, Doubles
from .capture import Capture
from .colmap_client import read_poses
from .finding import (
    PhotoFolder,
    clean_name,
    find_mask,
    find_model,
    find_photo_folder,
    larger_model,
    list_photos,
    reduced_copies,
)
from .photo_files import read_header
from .views import Shot, pinhole_views

MOST_SEEDS = 1_000_000
LEAST_PARALLAX = 0.002  # the cameras' spread over the scene's distance, below which depth is a pixel or two
NAMES_SHOWN = 5


def read_capture(path: Path) -> Capture:
    """The capture in a folder, or the one that a file belongs to. No photo is decoded and nothing is written."""
    try:
        model = find_model(Path(os.path.abspath(path)))  # noqa: PTH100 (photos lie beside a link, not its target)
        capture = _read_json(model) if model.suffix.lower() == ".json" else _read_colmap(model)
    except OSError as error:
        raise InputError(f"{error.filename or path}: cannot be read: {error.strerror or error}") from error
    require_parallax(capture)
    return capture


def _read_colmap(images: Path) -> Capture:
    source, notes = images.parent, []
    placed = [(clean_name(name), lens, pose) for name, lens, pose in read_poses(images)]
    photos = find_photo_folder(source, [name for name, _, _ in placed])
    masks = PhotoFolder((photos.path if source.is_relative_to(photos.path) else photos.path.parent) / "masks")
    shots, missing = [], []
    for name, lens, pose in placed:
        if photo := photos.find(name):
            shots.append(Shot(name, photo, find_mask(masks, name), *read_header(photo), lens, pose))
        else:
            missing.append(name)
    # Photos that lie loose in the project may have any other picture beside them.
    unplaced = () if source.is_relative_to(photos.path) else _unplaced(photos.path, shots)
    if unplaced:
        notes.append(f"{len(shots):,} of {len(shots) + len(unplaced):,} photos placed")
    if larger := larger_model(images):
        notes.append(f"{larger} places more photos than this model")
    notes += _review(source, shots, missing)

    points, cloud = images.with_stem("points3D"), source / "points3D.ply"
    seeds = colmap.read_points(points, MOST_SEEDS) if points.is_file() and points.stat().st_size else _no_seeds()
    seed_file = cloud if not len(seeds[0]) and cloud.is_file() else None
    if seed_file:
        seeds = ply.read_points(seed_file, MOST_SEEDS)
    if not len(seeds[0]):
        notes.append("The model has no points, so training starts from random ones")
    views = tuple(pinhole_views(shots, source))
    return Capture(source, views, *seeds, tuple(notes), unplaced=unplaced, seed_file=seed_file)


def _unplaced(folder: Path, shots: Sequence[Shot]) -> tuple[str, ...]:
    placed = {shot.photo.with_suffix("") for shot in shots}
    others = (photo for photo in list_photos(folder) if photo.with_suffix("") not in placed)
    return tuple(photo.relative_to(folder).as_posix() for photo in others)


def _read_json(picked: Path) -> Capture:
    source = picked
    if re.fullmatch("transforms_(val|test)", picked.stem) and picked.with_stem("transforms_train").is_file():
        source = picked.with_stem("transforms_train")
    transforms, folder = read_transforms(source), PhotoFolder(source.parent)
    listed = {split: set(map(clean_name, names)) for split, names in transforms.splits.items()}
    # nerfstudio may list a photo under several splits; one that is trained on is no test.
    held_out = listed.get("test") or listed.get("val", set())
    names = {clean_name(frame.file_path) for frame in transforms.frames}
    trained = listed.get("train") or names - held_out - listed.get("val", set())
    training = [frame for frame in transforms.frames if clean_name(frame.file_path) in trained]
    testing = [frame for frame in transforms.frames if clean_name(frame.file_path) in held_out - trained]
    if source.stem == "transforms_train":
        others = (source.with_stem(f"transforms_{split}") for split in ("test", "val"))
        testing = next((read_transforms(other).frames for other in others if other.is_file()), testing)

    shots, missing = _shots(training, folder)
    notes = _review(source, shots, missing)
    test_shots, missing = _shots(testing, folder)
    seen = {shot.photo for shot in shots}
    test_shots = [shot for shot in test_shots if shot.photo not in seen]
    if missing:
        notes.append(f"{len(missing):,} of {len(testing):,} test photos are missing: {some_names(missing)}")

    seeds = _no_seeds()
    if cloud := folder.find(clean_name(transforms.points_file or "points3d.ply")):
        seeds = ply.read_points(cloud, MOST_SEEDS)
    elif transforms.points_file:
        notes.append(f"{transforms.points_file} is missing, so training starts from random points")
    views, test_views = (tuple(pinhole_views(group, source)) for group in (shots, test_shots))
    return Capture(source, views, *seeds, tuple(notes), test_views, seed_file=cloud)


def _shots(frames: Sequence[Frame], folder: PhotoFolder) -> tuple[list[Shot], list[str]]:
    """The frames whose photos exist, and the names of the others."""
    masks, shots, missing = PhotoFolder(folder.path / "masks"), [], []
    for frame in frames:
        name = clean_name(frame.file_path)
        photo = _find_listed(name, folder)
        if not photo:
            missing.append(name)
            continue
        name = photo.relative_to(folder.path).as_posix() if photo.is_relative_to(folder.path) else name
        mask = _find_listed(clean_name(frame.mask_path), folder) if frame.mask_path else None
        if frame.mask_path and not mask:
            raise InputError(f"{folder.path / frame.mask_path}: the mask of {name} is missing")
        mask = mask or find_mask(masks, name.split("/", 1)[-1] if name.startswith("images") else name)
        size, orientation = read_header(photo)
        shots.append(Shot(name, photo, mask, size, orientation, frame.lens(size), frame.camera_from_world))
    return shots, missing


def _find_listed(name: str, folder: PhotoFolder) -> Path | None:
    if found := folder.find(name):
        return found
    parts = name.split("/")
    if re.match("/|[A-Za-z]:/", name):  # absolute, from the machine that the capture was made on
        others = ["/".join(parts[start:]) for start in range(1, len(parts))]
    else:
        others = ["/".join([copy.name, *parts[1:]]) for copy in reduced_copies(folder.path / parts[0])]
    return next(filter(None, map(folder.find, others)), None)


def _no_seeds() -> tuple[Doubles, Bytes]:
    return np.empty((0, 3)), np.empty((0, 3), np.uint8)


def _review(source: Path, shots: Sequence[Shot], missing: Sequence[str]) -> list[str]:
    """Refuses shots that cannot be trained on, and gives the notes on those that can."""
    if not shots:
        cause = (
            f"none of its {len(missing):,} photos was found: {some_names(missing)}" if missing else "lists no photos"
        )
        raise InputError(f"{source}: {cause}")
    if repeated := [name for name, count in Counter(shot.name for shot in shots).items() if count > 1]:
        raise InputError(f"{source}: gives more than one pose for {some_names(repeated)}")
    notes = []
    if missing:
        notes.append(f"{len(missing):,} of {len(shots) + len(missing):,} photos are missing: {some_names(missing)}")
    if reshaped := [shot.name for shot in shots if shot.is_reshaped]:
        notes.append(f"Photos differ in shape from their cameras, and are taken as stretched: {some_names(reshaped)}")
    return notes


def some_names(names: Sequence[str]) -> str:
    rest = len(names) - NAMES_SHOWN
    return ", ".join(sorted(names)[:NAMES_SHOWN]) + (f" and {rest:,} more" if rest > 0 else "")


def require_parallax(capture: Capture) -> None:
    centre = capture.camera_positions.mean(0)
    least = 1e-9 * np.abs(centre).max()  # what rounding alone would give
    if len(capture.seed_positions):
        # The nearest points, since a distant background says nothing against a subject that is close.
        least = max(least, LEAST_PARALLAX * np.quantile(np.linalg.norm(capture.seed_positions - centre, axis=1), 0.05))
    if capture.extent <= least:
        raise InputError(
            f"{capture.source}: all photos were taken from one spot, which shows no depth. "
            "Walk around the subject and take a photo at every step, instead of turning on the spot"
        )
