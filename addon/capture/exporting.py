"""Writing a capture, with its photos, for other programs."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
from PIL import Image

from ..files import numbered, replacing
from ..formats.capture_writers import Entry, write_colmap, write_json
from ..formats.export_place import ExportPlace
from ..formats.lens import Lens
from ..formats.ply import write_points
from ..splats import Bytes
from .capture import Capture, View
from .lens_fit import FISHEYE_MODELS, PLAIN_MODELS, lens_of
from .photo_files import read_header
from .photos import load_photo

READ_EVERYWHERE = {".jpg", ".jpeg", ".png", ".tif", ".tiff"}
JPEG_QUALITY = 95


def write_capture(capture: Capture, place: ExportPlace, progress: Callable[[int, int], None]) -> int:
    """Returns how many photos had to be written anew. The model comes last, so a cancelled export leaves none."""
    as_json = place.format == "TRANSFORMS"
    views = [*capture.views, *(capture.test_views if as_json else ())]
    lenses = _lenses(views, one_kind=as_json)
    album, entries = Album(place, all_masked=as_json and any(view.mask for view in views)), []
    for done, (view, lens) in enumerate(zip(views, lenses, strict=True)):
        progress(done, len(views))
        entries.append(album.add_original(view, lens) if lens else album.add_undistorted(view))

    stale, count = set(place.replaced()), len(capture.views)
    seeds = capture.seed_positions, capture.seed_colours
    if as_json:
        if has_seeds := len(capture.seed_positions) > 0:
            write_points(place.points, *seeds)
        write_json(place.model, entries[:count], entries[count:], place.points.name if has_seeds else None)
    else:
        for file in stale - set(write_colmap(place.model, entries, *seeds, text=place.format == "COLMAP_TEXT")):
            file.unlink()
    return lenses.count(None)


def _lenses(views: Sequence[View], one_kind: bool) -> list[Lens | None]:
    """None for a photo that others could not use as it is. `one_kind` allows fisheyes only if all are."""
    known: dict[object, Lens | None] = {}

    def lens(view: View, models: Sequence[str]) -> Lens | None:
        if view.solved_upright or view.photo.suffix.lower() not in READ_EVERYWHERE:
            return None
        size = read_header(view.photo)[0]
        key = view.warp, view.camera.focal, view.camera.principal_point, size, models
        if key not in known:
            known[key] = lens_of(view, size, models)
        return known[key]

    lenses = [lens(view, PLAIN_MODELS + FISHEYE_MODELS) for view in views]
    if one_kind and not all(found and found.model in FISHEYE_MODELS for found in lenses):
        return [lens(view, PLAIN_MODELS) for view in views]
    return lenses


class Album:
    """The export's images and masks folders. No picture that is already there is ever replaced."""

    def __init__(self, place: ExportPlace, all_masked: bool) -> None:
        """nerfstudio wants a mask for every photo or for none."""
        self._place, self._all_masked = place, all_masked
        self._taken: set[str] = set()

    def add_original(self, view: View, lens: Lens) -> Entry:
        project, size = self._place.project, (lens.width, lens.height)
        if self._place.format == "TRANSFORMS" and view.photo.is_relative_to(project) and not self._all_masked:
            return Entry(view.photo.relative_to(project).as_posix(), None, lens, view.camera.camera_from_world)
        as_shot = replace(view, warp=None, camera=view.camera.resized(*size))
        mask = load_photo(as_shot, max(size)).mask if view.mask else None
        return self._add(view, view.photo.suffix, view.photo.read_bytes(), mask, lens)

    def add_undistorted(self, view: View) -> Entry:
        camera = view.camera
        photo = load_photo(view, max(camera.width, camera.height))
        if photo.pixels.shape[2] == 4 or view.photo.suffix.lower() == ".png":
            suffix, content = ".png", _encoded(photo.pixels, "PNG")
        else:
            suffix, content = ".jpg", _encoded(photo.pixels, "JPEG", quality=JPEG_QUALITY, subsampling=0)
        return self._add(view, suffix, content, photo.mask, Lens.of_pinhole(camera))

    def _add(self, view: View, suffix: str, content: bytes, mask: Bytes | None, lens: Lens) -> Entry:
        if mask is None and self._all_masked:
            mask = np.full((lens.height, lens.width), 255, np.uint8)
        project, mask_content = self._place.project, None if mask is None else _encoded(mask, "PNG")
        for name in map(str, numbered(PurePosixPath(self._name(view) + suffix))):
            files = {project / "images" / name: content, project / f"masks/{name}.png": mask_content}
            missing = {path: wanted for path, wanted in files.items() if wanted and not path.exists()}
            fits = (not path.exists() or path == view.mask or path.read_bytes() == files[path] for path in files)
            if name.casefold() not in self._taken and all(fits):
                break
        self._taken.add(name.casefold())
        for path, wanted in missing.items():
            with replacing(path) as stream:
                stream.write(wanted)
        photo = f"images/{name}" if self._place.format == "TRANSFORMS" else name
        return Entry(photo, f"masks/{name}.png" if mask_content else None, lens, view.camera.camera_from_world)

    def _name(self, view: View) -> str:
        """Without a suffix, and inside the images folder whatever path the source gave."""
        photo, side = view.name, ""
        if view.warp and view.warp.wraps:
            photo, _, side = photo.rpartition("#")
        parts = [part for part in PurePosixPath(photo).with_suffix("").parts if not re.fullmatch(r"/+|\.\.|.:", part)]
        name = re.sub(r"^images(_\d+)?/", "", "/".join(parts)) + (side and f"_{side}")
        return re.sub(r"\s", "_", name) if self._place.format == "COLMAP_TEXT" else name  # COLMAP would cut it there


def _encoded(pixels: Bytes, format: str, **options: int) -> bytes:
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, format, **options)
    return stream.getvalue()
