"""What there is to solve in whatever the user picked."""

import hashlib
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...errors import InputError
from ..finding import PHOTO_SUFFIXES, PhotoFolder, find_mask, list_photos
from ..video import is_video

SAMPLED_BYTES = 4096


@dataclass(frozen=True)
class Source:
    path: Path  # a video, or the folder of the photos
    photos: tuple[Path, ...] = ()  # none for a video
    masks: tuple[Path | None, ...] = ()  # one a photo

    @cached_property
    def fingerprint(self) -> str:
        """Changes if any file is added, removed, renamed or rewritten."""
        digest = hashlib.sha256()
        for path in filter(None, [*(self.photos or [self.path]), *self.masks]):
            status = path.stat()
            digest.update(os.fsencode(f"{path}\0{status.st_size}\0{status.st_mtime_ns}\0"))
            with path.open("rb") as stream:  # a memory card's clock is coarse, and copying may keep the time
                stream.seek(status.st_size // 2)
                digest.update(stream.read(SAMPLED_BYTES))
        return digest.hexdigest()


def find_source(picked: Path) -> Source | None:
    """For a video, a folder, or a photo that stands for its folder. None if there are no pictures."""
    picked = Path(os.path.abspath(picked))  # noqa: PTH100 (the other photos lie beside a link, not its target)
    if picked.is_file() and is_video(picked):
        return Source(picked)
    folder = picked.parent if picked.is_file() and picked.suffix.lower() in PHOTO_SUFFIXES else picked
    if not folder.is_dir():
        return None
    photos = sorted(list_photos(folder), key=_counting_order)
    if not photos:
        return _only_video(folder)

    mask_folders = [folder / "masks"]
    if re.fullmatch(r"images(_\d+)?|input", folder.name):
        mask_folders.append(folder.parent / "masks")
    inner = folder / photos[0].relative_to(folder).parts[0]
    if inner.is_dir() and all(photo.is_relative_to(inner) for photo in photos):
        folder, mask_folders = inner, [inner / "masks", folder / "masks"]
    masks = PhotoFolder(next(filter(Path.is_dir, mask_folders), mask_folders[0]))
    return Source(
        folder, tuple(photos), tuple(find_mask(masks, photo.relative_to(folder).as_posix()) for photo in photos)
    )


def _only_video(folder: Path) -> Source | None:
    videos = [path for path in sorted(folder.iterdir()) if is_video(path) and not path.name.startswith(".")]
    if len(videos) > 1:
        raise InputError(f"{folder}: holds {len(videos)} videos and no photos. Choose one, such as {videos[0].name}")
    return Source(videos[0]) if videos else None


def _counting_order(path: Path) -> list[str]:
    """9.jpg comes before 10.jpg."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in path.parts]
