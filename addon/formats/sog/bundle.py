"""The files of a SOG, from a zip or a folder, with every size checked before it is allocated."""

import io
import json
import posixpath
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image, PngImagePlugin, WebPImagePlugin

from ...errors import InputError
from ...splats import Bytes
from .layout import META

LONGEST_META = 1 << 24
IMAGE_FORMATS = WebPImagePlugin.WebPImageFile.format, PngImagePlugin.PngImageFile.format
SPARE_BYTES = 1 << 20  # in an image file, beyond its raw pixels


@dataclass(frozen=True)
class Bundle:
    path: Path  # what the user chose
    meta_path: Path  # on disk, or in the archive
    archive: zipfile.ZipFile | None = None

    def meta(self) -> Any:
        content = self._read(self.meta_path.name, LONGEST_META)
        try:
            return json.loads(content)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self.path}: is not a SOG: it has no valid JSON where {META} should be") from error

    def stored_size(self, name: str) -> int:
        if self.archive:
            return min(self._member(name).compress_size, self.path.stat().st_size)
        return self._file(name).stat().st_size

    def image(self, name: str, fewest_pixels: int, most_pixels: int) -> Image.Image:
        """An image whose size is known and whose pixels are not yet decoded."""
        content = io.BytesIO(self._read(name, 4 * most_pixels + SPARE_BYTES))
        with self._decoding(name), warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(content, formats=IMAGE_FORMATS)
        if not fewest_pixels <= image.width * image.height <= most_pixels:
            verdict = "few" if image.width * image.height < fewest_pixels else "many"
            raise InputError(
                f"{self.path}: {name!r} has {image.width} x {image.height} pixels, too {verdict} for the splat count"
            )
        return image

    def pixels(self, name: str, image: Image.Image) -> Bytes:
        """RGBA, (height, width, 4). The image is closed."""
        with self._decoding(name), image:
            return np.asarray(image if image.mode == "RGBA" else image.convert("RGBA"))

    @contextmanager
    def _decoding(self, name: str) -> Iterator[None]:
        try:
            yield
        except Image.DecompressionBombError as error:
            raise InputError(f"{self.path}: {name!r} has too many pixels") from error
        except (OSError, ValueError, SyntaxError, EOFError) as error:
            raise InputError(f"{self.path}: {name!r} is damaged, or neither WebP nor PNG") from error

    def _read(self, name: str, longest: int) -> bytes:
        stream: IO[bytes]
        size = self._member(name).file_size if self.archive else self.stored_size(name)
        if size > longest:
            raise InputError(f"{self.path}: {name!r} is far too large for what it should hold: {size:,} bytes")
        with self.archive.open(self._member(name)) if self.archive else self._file(name).open("rb") as stream:
            return stream.read(size)

    def _member(self, name: str) -> zipfile.ZipInfo:
        assert self.archive
        member = self.archive.NameToInfo.get(posixpath.normpath(posixpath.join(self.meta_path.parent.as_posix(), name)))
        if not member:
            raise InputError(f"{self.path}: lacks {name!r}")
        # zipfile cannot bound the output of the other methods.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
            raise InputError(f"{self.path}: {name!r} is encrypted, or compressed by a method other than Deflate")
        return member

    def _file(self, name: str) -> Path:
        folder = self.meta_path.parent
        # The first test touches no disk: on Windows, merely resolving a network path contacts its host.
        if Path(name).anchor or "\0" in name or not (folder / name).resolve().is_relative_to(folder):
            raise InputError(f"{self.path}: names {name!r}, which is outside its folder")
        if not (folder / name).is_file():
            raise InputError(f"{self.path}: lacks {name!r}")
        return folder / name


@contextmanager
def opened(path: Path) -> Iterator[Bundle]:
    """From a zip, a folder or the meta.json in one."""
    try:
        if path.is_dir():
            yield Bundle(path, path.resolve() / META)
            return
        with path.open("rb") as stream:
            if stream.read(2) != b"PK":
                yield Bundle(path, path.resolve())
                return
            with zipfile.ZipFile(stream) as archive:
                metas = [name for name in archive.namelist() if posixpath.basename(name) == META]
                if META not in metas and len(metas) != 1:  # one is a zipped folder
                    raise InputError(f"{path}: is a zip without one {META}, so it is not a SOG")
                yield Bundle(path, Path(min(metas, key=len)), archive)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError) as error:
        raise InputError(f"{path}: is cut short or damaged: {error}") from error
