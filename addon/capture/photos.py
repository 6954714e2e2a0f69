"""A view's pixels, as its pinhole camera sees them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from ..splats import Bytes, Camera
from .capture import View
from .photo_files import SHOWN_FROM_STORED, SIDEWAYS, STORED_FROM_SHOWN, decode, read_header
from .resampling import resample

SPARE_DETAIL = 1.25  # of the photo that a warp reads, over the view that it makes: less would blur, more would alias


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: Bytes  # (height, width, 3), or 4 with straight alpha if any of it is transparent
    mask: Bytes | None  # (height, width): 0 to ignore a pixel, otherwise 255
    camera: Camera


def photo_camera(view: View, max_size: int) -> Camera:
    """The view's camera, reduced so that neither side has more than `max_size` pixels."""
    camera = view.camera
    scale = max_size / max(camera.width, camera.height)
    return camera if scale >= 1 else camera.resized(*_scaled((camera.width, camera.height), scale))


def load_photo(view: View, max_size: int) -> Photo:
    """Decodes, reduces and undistorts a photo. Threads may call it side by side."""
    camera = photo_camera(view, max_size)
    if view.warp is None:
        size = camera.width, camera.height
        mask = _read_mask(view.mask, size, view) if view.mask else None
        return Photo(np.array(decode(view.photo, size, view.solved_upright)), mask, camera)

    # Reducing first keeps the warp, which has about one pixel of the photo for each of its own, from aliasing.
    stored, _ = read_header(view.photo)
    scale = min(1, SPARE_DETAIL * camera.width / view.camera.width)
    size = _scaled(stored[::-1] if view.solved_upright else stored, scale)
    picture = decode(view.photo, size, view.solved_upright)
    transparent = picture.mode == "RGBA"
    # Premultiplied, so that the colour under transparent pixels does not bleed in.
    source = np.asarray(picture.convert("RGBa") if transparent else picture)
    pixels, mask = resample(source, view.warp, camera.width, camera.height)
    if transparent:
        pixels = np.array(Image.frombytes("RGBa", (camera.width, camera.height), pixels.tobytes()).convert("RGBA"))
    if view.mask:
        kept, _ = resample(_read_mask(view.mask, size, view)[..., None], view.warp, camera.width, camera.height)
        mask[kept[..., 0] < 128] = 0
    return Photo(pixels, mask if view.mask or not mask.all() else None, camera)


def _scaled(size: tuple[int, int], scale: float) -> tuple[int, int]:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _read_mask(path: Path, size: tuple[int, int], view: View) -> Bytes:
    """Black or transparent is ignored. Masks come as 0 and 255, as 0 and 1, and with a JPEG's noise."""
    (width, height), _ = read_header(path)
    # A mask that was painted over a sideways photo is upright, although the photo's pixels are not.
    turned = view.orientation in SIDEWAYS and (width - height) * (size[0] - size[1]) < 0
    picture = decode(path, size[::-1] if turned else size, upright=False)
    if turned:
        picture = picture.transpose((SHOWN_FROM_STORED if view.solved_upright else STORED_FROM_SHOWN)[view.orientation])
    levels = np.asarray(picture.getchannel("A")) if picture.mode == "RGBA" else np.asarray(picture).max(2)
    mask: Bytes = (levels > levels.max() // 2) * np.uint8(255)
    return mask
