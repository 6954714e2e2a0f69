"""Where a solved folder goes. It appears whole or not at all, and is never changed afterwards."""

import contextlib
import json
import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...errors import InputError
from ...files import claimed, is_claimed, move, replacing, working_in
from .source import Source

VERSION = 1
RECEIPT = ".solved.json"
PARTIAL_PREFIX = ".splatsmith-solving-"
CLAIMED = "solve"  # inside a partial folder, so that the lock is cleared away with it
STARTING_SECONDS = 10  # in which a partial folder may not be claimed yet


def folder_for(source: Source, workspaces: Path) -> Path:
    """Named after the photos' fingerprint, so that other photos never take the place of what a .blend refers to."""
    label = re.sub(r"\W+", "-", source.path.parent.name if source.path.name == "images" else source.path.stem)
    return workspaces / f"{label.strip('-')[:24] or 'capture'}-{source.fingerprint[:16]}"


def is_free(folder: Path) -> bool:
    return not folder.is_file() and all(entry.name.startswith(".") for entry in folder.glob("*"))


def solved_notes(folder: Path, source: Source) -> list[str] | None:
    """None unless the folder holds the finished poses of exactly these photos."""
    with contextlib.suppress(OSError, ValueError):
        receipt = json.loads((folder / RECEIPT).read_bytes())
        if (receipt["version"], receipt["fingerprint"]) == (VERSION, source.fingerprint) and _is_whole(folder):
            return list(receipt["notes"])
    return None


def _is_whole(folder: Path) -> bool:
    return (folder / "images").is_dir() and (folder / "sparse" / "0").is_dir()


@contextlib.contextmanager
def partial_folder(folder: Path) -> Iterator[Path]:
    """A place to work, on the same drive as `folder`. Those that killed solves left there are cleared away."""
    parent = folder if folder.is_dir() else folder.parent
    partial = parent / f"{PARTIAL_PREFIX}{uuid.uuid4().hex[:8]}"
    try:
        partial.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from error
    try:
        with working_in(partial, folder), claimed(partial / CLAIMED):
            for other in set(parent.glob(f"{PARTIAL_PREFIX}*")) - {partial}:
                _clear_if_abandoned(other)
            yield partial
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _clear_if_abandoned(partial: Path) -> None:
    with contextlib.suppress(OSError):
        if time.time() - partial.stat().st_mtime > STARTING_SECONDS and not is_claimed(partial / CLAIMED):
            shutil.rmtree(partial)


def publish(result: Path, folder: Path, source: Source, notes: Sequence[str]) -> None:
    """Moves a finished result into place, unless another solve of the same photos got there first."""
    for file in (result / "sparse" / "0").iterdir():
        with file.open("r+b") as stream:
            os.fsync(stream.fileno())
    receipt = {"version": VERSION, "source": str(source.path), "fingerprint": source.fingerprint, "notes": notes}
    with replacing(result / RECEIPT) as stream:
        stream.write(json.dumps(receipt).encode())
    try:
        if result.is_relative_to(folder):  # the user made it, and it may be a mount point or a shell's working folder
            for entry in sorted(result.iterdir(), key=lambda entry: (entry.name == RECEIPT, entry.name)):
                move(entry, folder / entry.name)
        else:
            move(result, folder)
    except OSError as error:
        if solved_notes(folder, source) is None:
            raise InputError(f"{folder}: cannot be written: {error.strerror}") from error
