"""From photos to their features. They are decoded here, and pycolmap's processes get plain pixels."""

import math
from collections.abc import Hashable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from queue import SimpleQueue

import numpy as np
from PIL import ExifTags, Image

from ...splats import Camera
from ...threads import CORES
from ..capture import View
from ..photo_files import exif_of, opened, read_header
from ..photos import load_photo
from .client import Solver
from .progress import Report, each
from .scratch import Subject, array_file, save_array

LEAST_PIXELS, MOST_PIXELS = 1_400_000, 3_000_000  # features are sought at a size between these
MOST_ENLARGED = 2  # as in SIFT's own first octave
MOST_FEATURES = 8192
MOST_PROCESSES = 12  # each takes about 400 MB
PHOTOS_A_PROCESS = 10  # fewer do not pay for starting it
FILM_DIAGONAL = math.hypot(36, 24)
CAMERA_TAGS = ExifTags.Base.Make, ExifTags.Base.Model
LENS_TAGS = ExifTags.Base.LensModel, ExifTags.Base.FocalLength, ExifTags.Base.DigitalZoomRatio


def describe(photos: Sequence[Path], names: Sequence[str]) -> list[Subject]:
    """Photos share a lens if they agree in folder, size, camera and zoom."""
    lenses: dict[Hashable, int] = {}
    subjects = []
    for photo, name in zip(photos, names, strict=True):
        (width, height), _ = read_header(photo)
        pixels = min(max(width * height, LEAST_PIXELS), MOST_PIXELS)
        scale = min(MOST_ENLARGED, math.sqrt(pixels / (width * height)))
        working_size = max(1, round(width * scale)), max(1, round(height * scale))
        with opened(photo) as image:
            exif = exif_of(image)
            details = exif.get_ifd(ExifTags.IFD.Exif)
        millimetres = details.get(ExifTags.Base.FocalLengthIn35mmFilm)
        focal = None
        if isinstance(millimetres, int) and millimetres > 0:
            focal = millimetres / FILM_DIAGONAL * math.hypot(*working_size)
        tags = repr([*map(exif.get, CAMERA_TAGS), *map(details.get, LENS_TAGS)])  # as text, since 0/0 is NaN
        lens = lenses.setdefault((photo.parent, width, height, focal, tags), len(lenses))
        subjects.append(Subject(name, (width, height), working_size, lens, focal))
    return subjects


def find_features(
    photos: Sequence[Path], masks: Sequence[Path | None], subjects: Sequence[Subject], scratch: Path, report: Report
) -> None:
    """Writes each photo's arrays. pycolmap's extractor holds Python's lock, so it takes a process for each core."""
    idle: SimpleQueue[Solver] = SimpleQueue()

    def find(number: int) -> None:
        solver = idle.get()
        try:
            _find(number, photos[number], masks[number], subjects[number].working_size, scratch, solver)
        finally:
            idle.put(solver)

    processes = min(CORES, MOST_PROCESSES, math.ceil(len(photos) / PHOTOS_A_PROCESS))
    with ExitStack() as solvers:
        for _ in range(processes):
            idle.put(solvers.enter_context(closing(Solver(scratch))))
        list(each("Finding features", find, range(len(photos)), report, processes))


def _find(number: int, path: Path, mask: Path | None, size: tuple[int, int], scratch: Path, solver: Solver) -> None:
    flat = Camera(*size, (1, 1), (0, 0), np.eye(4))  # for its size alone
    photo = load_photo(View(path.name, path, flat, mask, orientation=read_header(path)[1]), max(size))
    picture, grey = Image.fromarray(photo.pixels), Image.new("L", size)
    grey.paste(picture.convert("L"), mask=picture if picture.mode == "RGBA" else None)
    save_array(scratch, number, "pixels", np.asarray(grey))
    solver.ask("features", number)
    array_file(scratch, number, "pixels").unlink()

    keypoints, descriptors = (np.load(array_file(scratch, number, kind)) for kind in ("keypoints", "descriptors"))
    columns, rows = keypoints.astype(int).clip(0, np.subtract(size, 1)).T
    wanted = (photo.pixels[rows, columns, 3:] > 127).all(1)
    if photo.mask is not None:
        wanted &= photo.mask[rows, columns] > 0
    kept = np.flatnonzero(wanted)[-MOST_FEATURES:]  # the finest come first
    arrays = {"keypoints": keypoints, "descriptors": descriptors, "colours": photo.pixels[rows, columns, :3]}
    for kind, array in arrays.items():
        save_array(scratch, number, kind, array[kept])
