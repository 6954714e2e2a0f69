"""The splat file formats."""

from collections.abc import Callable
from pathlib import Path

from ..splats import Splats
from .ply import read_ply


def is_splat_file(path: Path) -> bool:
    """Whatever is not a capture's folder or one of its model's files."""
    return not path.is_dir() and path.suffix.lower() not in (".bin", ".txt", ".json", ".db", ".ini")


def read_splats(path: Path, note: Callable[[str], None] = lambda _: None) -> Splats:
    return read_ply(path, note)
