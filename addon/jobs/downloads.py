"""Downloading wheels. uv could do it, but tells no progress within a file, and starts a cancelled one anew."""

import hashlib
import http.client
import os
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from ..files import move
from .uv import InstallError

ATTEMPTS = 4
SILENT_SECONDS = 20  # after which a connection counts as broken
CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Wheel:
    url: str
    size: int
    sha256: str | None

    @property
    def name(self) -> str:
        return Path(unquote(urlsplit(self.url).path)).name

    def bytes_in(self, folder: Path) -> int:
        """How much of it an earlier try has left there."""
        return sum(path.stat().st_size for path in (folder / self.name, _partial(self, folder)) if path.exists())


def size_of(url: str) -> int:
    """For an index that lists no sizes. Only the answer's headers are read."""
    with _opened(url) as answer:
        if size := answer.headers["Content-Length"]:
            return int(size)
    raise InstallError(f"{url}: the server does not tell its size")


def download(wheel: Wheel, folder: Path, advance: Callable[[int], None]) -> None:
    """The file gets its name only when it is whole and checked. `advance` is told how many of its bytes are there."""
    whole, partial = folder / wheel.name, _partial(wheel, folder)
    if whole.exists() and whole.stat().st_size == wheel.size:
        return
    for attempts_left in reversed(range(ATTEMPTS)):
        try:
            _complete(wheel, partial, advance)
            break
        except InstallError:
            if not attempts_left:
                raise
    with partial.open("r+b") as stream:
        os.fsync(stream.fileno())
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    if wheel.sha256 not in (None, digest):
        partial.unlink()
        raise InstallError(f"{wheel.name} arrived damaged: its checksum is not the one that the index lists")
    move(partial, whole)


def _partial(wheel: Wheel, folder: Path) -> Path:
    return folder / f"{wheel.name}.partial"


def _complete(wheel: Wheel, partial: Path, advance: Callable[[int], None]) -> None:
    partial.touch()
    with partial.open("r+b") as stream:
        start = stream.seek(0, os.SEEK_END)
        if start >= wheel.size:
            return
        for offset, chunk in _chunks(wheel.url, start):
            stream.seek(offset)
            stream.write(chunk)
            advance(stream.tell())
        if stream.tell() < wheel.size:
            raise InstallError(f"{wheel.name}: the connection broke")


def _chunks(url: str, start: int) -> Iterator[tuple[int, bytes]]:
    """Each with its place in the file: a server may ignore `start`."""
    with _opened(url, {"Range": f"bytes={start}-"} if start else {}) as answer:
        offset = start if answer.status == http.HTTPStatus.PARTIAL_CONTENT else 0
        while chunk := answer.read1(CHUNK_BYTES):
            yield offset, chunk
            offset += len(chunk)


@contextmanager
def _opened(url: str, headers: dict[str, str] | None = None) -> Iterator[Any]:
    # Some content networks refuse urllib's own name.
    request = urllib.request.Request(url, headers={"User-Agent": "Splatsmith", **(headers or {})})
    try:
        with urllib.request.urlopen(request, timeout=SILENT_SECONDS) as answer:
            yield answer
    except (OSError, http.client.HTTPException) as error:
        raise InstallError(f"{url}: {getattr(error, 'reason', error)}") from error
