"""Giving a solved folder its images/ and masks/, without copying where the system allows it."""

import shutil
from pathlib import Path

from PIL import ExifTags, Image

from ...files import Writer
from ...threads import CORES
from ..photo_files import decode, opened, read_header
from .progress import Report, each
from .source import Source

COLMAP_READS = ("JPEG", "MPO", "PNG", "TIFF", "BMP")
JPEG_QUALITY = 97
MOST_THREADS = 4  # each may hold a photo at its full size


def gather(source: Source, folder: Path, report: Report) -> list[Path]:
    """Where each of the source's photos now is."""

    def bring(number: int) -> Path:
        photo, mask = source.photos[number], source.masks[number]
        brought = _bring(photo, folder / "images" / photo.relative_to(source.path))
        if mask:
            _link(mask, folder / "masks" / f"{brought.relative_to(folder / 'images')}{mask.suffix}")
        return brought

    return list(each("Gathering photos", bring, range(len(source.photos)), report, min(CORES, MOST_THREADS)))


def _bring(photo: Path, place: Path) -> Path:
    with opened(photo) as image:
        is_readable = image.format in COLMAP_READS
    if is_readable:
        _link(photo, place)
        return place
    size, orientation = read_header(photo)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    picture = decode(photo, size, upright=False)
    place = place.with_suffix(".png" if picture.mode == "RGBA" else ".jpg")
    place.parent.mkdir(parents=True, exist_ok=True)
    with Writer(place) as stream:  # never through a link that is there already
        picture.save(stream, quality=JPEG_QUALITY, subsampling=0, exif=exif)
    return place


def _link(file: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    try:
        place.symlink_to(file)
    except OSError:  # Windows allows it only to administrators and developers
        try:
            place.hardlink_to(file)
        except OSError:  # another drive
            with file.open("rb") as original, place.open("xb") as copy:
                shutil.copyfileobj(original, copy)
