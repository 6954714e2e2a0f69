"""Writing a file so that it is never seen half-written, finding it a free name, and keeping other processes out."""

import io
import itertools
import os
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import BinaryIO

from .errors import InputError

# Windows replaces no file that is open, and its virus scanner and indexer open each new one for a moment.
RETRY_SECONDS = (0.02, 0.1, 0.4, 1.5) if sys.platform == "win32" else ()
CLAIM_TRIES = 10  # `is_claimed` holds the lock for a moment


class Writer(io.BufferedWriter):
    """It hides its descriptor: given one, Pillow and NumPy write past it, and miss a disk that fills near the end."""

    def __init__(self, path: Path, mode: str = "x") -> None:
        super().__init__(io.FileIO(path, mode))

    def fileno(self) -> int:
        raise io.UnsupportedOperation("fileno")

    def sync(self) -> None:
        """Waits until all that was written is on the disk."""
        self.flush()
        os.fsync(super().fileno())


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of `path` once the block ends without an error."""
    partial = partial_for(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with Writer(partial) as stream:
                yield stream
                stream.sync()
            move(partial, path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from error


@contextmanager
def working_in(scratch: Path, shown: Path) -> Iterator[None]:
    """Says that `shown` cannot be written if `scratch` cannot. The error of a disk that fills names no file."""
    try:
        yield
    except OSError as error:
        if error.filename and not Path(error.filename).is_relative_to(scratch):
            raise
        raise InputError(f"{shown}: cannot be written: {error.strerror or error}") from error


def partial_for(path: Path) -> Path:
    """A new hidden name beside `path`. It is short, since that of `path` may be as long as a name can be."""
    return path.with_name(f".{_tag(path)}-{os.urandom(4).hex()}.partial")


def clear_partials(path: Path) -> None:
    """Removes what killed processes left of their attempts to write `path`. Nobody may be writing it now."""
    for partial in path.parent.glob(f".{_tag(path)}-*.partial"):
        with suppress(OSError):
            partial.unlink()


def clear_old(folder: Path, pattern: str, days: int) -> None:
    for file in folder.glob(pattern):
        with suppress(OSError):  # another process may hold it, or be removing it
            if time.time() - file.stat().st_mtime > days * 86_400:
                file.unlink()


def _tag(path: Path) -> str:
    return f"{zlib.crc32(os.fsencode(path.name)):08x}"


def numbered[Name: PurePath](path: Name) -> Iterator[Name]:
    """a.jpg, a-2.jpg, a-3.jpg and so on."""
    yield path
    for number in itertools.count(2):
        yield path.with_stem(f"{path.stem}-{number}")


def unused(path: Path) -> Path:
    return next(each for each in numbered(path) if not os.path.lexists(each))


def probe(path: Path) -> None:
    """OSError unless a file can be written beside `path`. tempfile would try for ever, on Windows."""
    partial = partial_for(path)
    try:
        with partial.open("xb") as stream:
            stream.write(b"\0")
    finally:
        partial.unlink(missing_ok=True)


def move(source: Path, target: Path) -> None:
    """`Path.replace` for a file or folder that was just written."""
    for seconds in RETRY_SECONDS:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(seconds)
    source.replace(target)


def claim_file(path: Path) -> Path:
    """It exists while `path` is claimed, and after that only if the process was killed."""
    return path.with_name(f"{path.name}.lock")


@contextmanager
def claimed(path: Path) -> Iterator[bool]:
    """Whether this block is the only one that works on `path`. The system frees it however the process ends."""
    lock = claim_file(path)
    lock.parent.mkdir(parents=True, exist_ok=True)
    for _ in range(CLAIM_TRIES):
        with lock.open("ab") as stream:
            if _try_lock(stream.fileno()) and _is_at(stream, lock):  # its last holder may just have removed it
                try:
                    yield True
                finally:
                    if sys.platform == "win32":  # which removes no open file, and so none that is somebody's lock
                        stream.close()
                    with suppress(OSError):
                        lock.unlink()
                return
        time.sleep(0.05)
    yield False


def is_claimed(path: Path) -> bool:
    with suppress(OSError), claim_file(path).open("r+b") as stream:
        return not _try_lock(stream.fileno())
    return False


def _is_at(stream: BinaryIO, path: Path) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(os.fstat(stream.fileno()), path.stat())
    return False


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    except OSError:  # some network drives have no locks, which is no reason not to use them
        pass
    return True
