"""Opening a photo's file, whatever its format and depth."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from ..errors import InputError
from .hdr import HDR_TRANSFERS, tone_map

Image.MAX_IMAGE_PIXELS = 250_000_000  # Pillow's own limit refuses the photos of 200-megapixel phones

FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "AVIF")  # Pillow would hand PostScript to Ghostscript, to be run
SHOWN_FROM_STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
STORED_FROM_SHOWN = SHOWN_FROM_STORED | {6: Image.Transpose.ROTATE_90, 8: Image.Transpose.ROTATE_270}
SIDEWAYS = (5, 6, 7, 8)


def _open(path: Path) -> Image.Image:
    """libheif is loaded for the first picture that needs it, whatever its suffix: phones send HEIC named .jpg.

    It turns a photo upright and resets its EXIF orientation, so a HEIC's pixels count as stored the way they are shown.
    """
    try:
        return Image.open(path, formats=FORMATS)
    except UnidentifiedImageError:
        import pillow_heif

        pillow_heif.register_heif_opener(thumbnails=False)  # `draft` would take one for the photo
        return Image.open(path, formats=("HEIF",))


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """Whatever goes wrong with the picture in the block is an InputError."""
    try:
        with _open(path) as image:
            yield image
    except UnidentifiedImageError as error:
        raise InputError(f"{path}: is damaged, or is not a JPEG, PNG, HEIC, TIFF or WebP picture") from error
    except (EOFError, OSError, RuntimeError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from error


def exif_of(image: Image.Image) -> Image.Exif:
    if image.format == "PNG" and "exif" not in image.info:  # Pillow would decode it all to look further
        return Image.Exif()
    return image.getexif()


def _orientation(image: Image.Image) -> int:
    orientation = exif_of(image).get(ExifTags.Base.Orientation)
    return int(orientation) if orientation in SHOWN_FROM_STORED else 1


def read_header(path: Path) -> tuple[tuple[int, int], int]:
    """The size of the pixels as they are stored, and the EXIF orientation."""
    with opened(path) as image:
        orientation = _orientation(image)
        return image.size[::-1] if image.format == "TIFF" and orientation in SIDEWAYS else image.size, orientation


def commonest_size(photos: Iterable[Path]) -> str:
    return "{}x{}".format(*Counter(read_header(photo)[0] for photo in photos).most_common(1)[0][0])


def decode(path: Path, size: tuple[int, int], upright: bool) -> Image.Image:
    """A picture at `size`, as RGB or, if any of it is transparent, RGBA. `upright` applies its EXIF orientation."""
    with opened(path) as image:
        orientation = _orientation(image)
        comes_upright = image.format == "TIFF"  # Pillow turns those by itself
        turns = {} if upright == comes_upright else SHOWN_FROM_STORED if upright else STORED_FROM_SHOWN
        turn = turns.get(orientation)
        if turn is not None and orientation in SIDEWAYS:
            size = size[::-1]
        # A JPEG decodes at a half, a quarter or an eighth; the box leaves out the part of a pixel that this adds.
        drafted = image.draft(None, size)
        picture = _eight_bit(image, path).resize(size, Image.Resampling.LANCZOS, drafted[1] if drafted else None, 3.0)
        return picture if turn is None else picture.transpose(turn)


def _eight_bit(image: Image.Image, path: Path) -> Image.Image:
    transfer = HDR_TRANSFERS.get(image.info.get("nclx_profile", {}).get("transfer_characteristics"))
    if transfer and image.mode == "RGB":
        import pillow_heif

        deep = np.asarray(pillow_heif.open_heif(path, convert_hdr_to_8bit=False))  # Pillow has no 16-bit RGB
        return Image.fromarray(tone_map(deep if deep.dtype == np.uint16 else deep * np.uint16(257), transfer))
    if image.mode.startswith(("I", "F")):  # Pillow's conversion would clip these instead of scaling them
        levels = np.nan_to_num(np.asarray(image, np.float32)) * (255 if image.mode == "F" else 1 / 257)
        image = Image.fromarray(levels.clip(0, 255).round().astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        if image.getchannel("A").getextrema() != (255, 255):
            return image
    return image if image.mode == "RGB" else image.convert("RGB")
