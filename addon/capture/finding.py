"""From whatever the user picked to a model's file, and from the names in it to photos and masks."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..formats.colmap import count_poses
from .video import is_video

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp", ".avif", ".heic", ".heif", ".hif", ".exr")
# Where programs put models, relative to the folder picked. The first pattern that matches wins.
MODEL_FOLDERS = (".", "[0-9]*", "sparse", "sparse/*", "colmap/sparse", "colmap/sparse/*")
WORKSPACE_FOLDERS = ("dense/sparse", "dense/*/sparse", "[0-9]*/sparse", "distorted/sparse/*")
TRANSFORMS_FILES = ("transforms.json", "transforms_train.json")
NESTED_FOLDERS = ("sparse", "colmap", "distorted")  # between a project and its model
NOT_PHOTOS = r"^\.|mask|depth|normal|render|output"  # folders whose pictures are named after the photos
SIDE_FOLDERS = r"[.@].*|__macosx|sparse|(.*[_ -])?(masks?|depths?|depth_maps|normals|normal_maps|thumb(nail)?s)(_\d+)?"
# The stems of masks and the like beside their photo, such as a_mask.png and a.jpg.png.
SIDE_PICTURES = r"(.+)[._-](?:mask|depth|normal)(?:_\d+)?|(.+\.[a-z]+)"


def find_model(picked: Path) -> Path:
    """A transforms file, or the images.bin or images.txt of the COLMAP model that places the most photos."""
    if not picked.exists():
        raise InputError(f"{picked}: does not exist")
    if models := _models_near(picked):
        return max(models, key=count_poses) if len(models) > 1 else models[0]
    raise InputError(
        f"{picked}: holds no camera poses. Expected a COLMAP model (cameras and images as .bin or .txt, usually in "
        "sparse/0), a transforms.json, or photos or a video to solve them from. Camera raw files are not read"
    )


def has_model(picked: Path) -> bool:
    """Whether camera poses come with what was picked, be they sound or damaged. A video has none."""
    return picked.exists() and not is_video(picked) and bool(_models_near(picked.absolute()))


def _models_near(picked: Path) -> list[Path]:
    if picked.is_file() and picked.suffix.lower() == ".json":
        return [picked]
    folder = picked if picked.is_dir() else picked.parent
    suffixes = (".txt", ".bin") if picked.suffix == ".txt" else (".bin", ".txt")
    for root in (folder, folder.parent) if re.fullmatch(r"images(_\d+)?", folder.name) else (folder,):
        for pattern in MODEL_FOLDERS + WORKSPACE_FOLDERS:
            folders = [root] if pattern == "." else sorted(root.glob(pattern))
            if models := [model for candidate in folders if (model := _model_in(candidate, suffixes))]:
                return models
        for name in TRANSFORMS_FILES:
            if (root / name).is_file():
                return [root / name]
    return []


def _model_in(folder: Path, suffixes: Sequence[str]) -> Path | None:
    for suffix in suffixes:
        if (folder / f"images{suffix}").is_file() and (folder / f"cameras{suffix}").is_file():
            return folder / f"images{suffix}"
    return None


def larger_model(images: Path) -> Path | None:
    """A model numbered like this one that places more photos."""
    if images.parent.name.isdigit():
        with suppress(InputError):  # the model that was picked does not depend on its neighbours
            largest = find_model(images.parent.parent)
            if largest.parent != images.parent and count_poses(largest) > count_poses(images):
                return largest.parent
    return None


def clean_name(name: str) -> str:
    """A path from a model, with forward slashes and without Blender's leading `//`."""
    return posixpath.normpath(name.strip().removeprefix("//").replace("\\", "/"))


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _without_suffix(name: str) -> str:
    stem, suffix = posixpath.splitext(name)
    return stem if suffix in PHOTO_SUFFIXES else name


class PhotoFolder:
    """Finds pictures by name, after another system changed case or accents, or a converter changed the suffix."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._listings: dict[Path, dict[str, str]] = {}

    def find(self, name: str) -> Path | None:
        if os.path.isfile(self.path / name):  # noqa: PTH113 (Path.is_file raises on names that a system cannot hold)
            return self.path / name
        found = self.path
        for part in name.split("/"):
            listing = self._listing(found)
            entry = listing.get(_key(part)) or listing.get(_without_suffix(_key(part)))
            if not entry:
                return None
            found /= entry
        return found if found.is_file() else None

    def _listing(self, folder: Path) -> dict[str, str]:
        if folder not in self._listings:
            # In reverse, so that of pictures which share a stem the first by name wins.
            names = sorted((entry.name for entry in folder.iterdir()), reverse=True) if folder.is_dir() else []
            by_stem = {_without_suffix(_key(name)): name for name in names}
            self._listings[folder] = by_stem | {_key(name): name for name in names}
        return self._listings[folder]


def list_photos(folder: Path) -> list[Path]:
    """The photos in a folder and below it, sorted, without hidden files, masks, and reduced or converted copies."""
    photos, visited = [], set()
    for parent, folders, files in folder.walk(follow_symlinks=True):
        if parent.resolve() in visited:
            folders.clear()
            continue
        visited.add(parent.resolve())
        folders[:] = sorted(name for name in folders if _holds_originals(parent / name))
        photos += [parent / name for name in _originals(files)]
    return sorted(photos, key=Path.as_posix)


def _holds_originals(folder: Path) -> bool:
    full = folder.with_name("images")
    # Where they are numbered from 1, each is another camera's.
    if re.fullmatch(r"images_(2|4|8|16)", folder.name) and not folder.with_name("images_1").is_dir():
        return not full.is_dir() and folder == reduced_copies(full)[0]
    # One with a model inside is a capture of its own, such as an undistorted copy of this one.
    return not re.fullmatch(SIDE_FOLDERS, folder.name.lower()) and not os.path.isdir(folder / "sparse")  # noqa: PTH112


def _originals(files: Sequence[str]) -> list[str]:
    """Of pictures that share a stem, as a phone's HEIC and its JPEG do, the one that is quickest to read."""
    pictures = [name for name in files if Path(name).suffix.lower() in PHOTO_SUFFIXES and not name.startswith(".")]
    pictures.sort(key=lambda name: (PHOTO_SUFFIXES.index(Path(name).suffix.lower()), name), reverse=True)
    by_stem = {Path(name).stem: name for name in pictures}
    owners = {*pictures, *by_stem}
    return [
        name
        for stem, name in by_stem.items()
        if not ((side := re.fullmatch(SIDE_PICTURES, stem, re.IGNORECASE)) and (side[1] or side[2]) in owners)
    ]


def reduced_copies(folder: Path) -> list[Path]:
    """images_2, images_4 and so on for images, the largest photos first."""
    copies = [
        path for path in folder.parent.glob("*_[0-9]*") if re.fullmatch(re.escape(folder.name) + r"_\d+", path.name)
    ]
    return sorted(copies, key=lambda path: int(path.name.rpartition("_")[2]))


def find_photo_folder(model: Path, names: Sequence[str]) -> PhotoFolder:
    """The folder with the photos that a COLMAP model was solved on."""
    for paths in _photo_folders(model):
        folders = [PhotoFolder(path) for path in paths if os.access(path, os.R_OK | os.X_OK) and path.is_dir()]
        counts = [sum(folder.find(name) is not None for name in names) for folder in folders]
        if any(counts):
            return next(folder for folder, count in zip(folders, counts, strict=True) if 2 * count > max(counts))
    raise InputError(
        f"{model}: none of its photos was found, such as {min(names)}. Put them in an images folder, beside sparse"
    )


def _photo_folders(model: Path) -> Iterator[list[Path]]:
    """Groups of likely folders, the likeliest first.

    The search stays within the model's project: photos of the same name further up belong to another capture, or are
    the originals of a dense workspace's undistorted ones.
    """
    projects = [model]
    while projects[-1].name.lower() in NESTED_FOLDERS or (len(projects) == 1 and model.name):
        projects.append(projects[-1].parent)
    for project in projects:
        # The 3DGS scripts keep the originals in input, and undistorted copies, with a model of their own, in images.
        if "distorted" in model.relative_to(project).parts:
            yield [project / "input"]
            return
        yield [project / "images", *reduced_copies(project / "images"), project / "input", project]
    if len(projects) > 2 or model.name == "sparse":
        yield [path for path in sorted(projects[-1].iterdir()) if not re.search(NOT_PHOTOS, path.name.lower())]


def find_mask(masks: PhotoFolder, name: str) -> Path | None:
    """COLMAP adds .png to a photo's name; other programs keep the name or replace the suffix."""
    return masks.find(f"{name}.png") or masks.find(name)
