"""Reading and writing splats in any format of the table."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..splats import Splats
from ..splats.subsets import with_sh_degree
from ..splats.transform import FAR
from .axes import AXES
from .table import FORMATS, PLY_START, format_named, format_of
from .values import Note, check_count


def read_splats(path: Path, note: Note = lambda _: None, by_term: bool = False) -> Splats:
    """In the file's own axes, with `up` set. `note` is told what had to be dropped or changed.

    `by_term` asks for harmonics that lie in memory as Blender's do. A PLY's have to be reordered anyway, and oblige.
    """
    try:
        if not (format := format_of(path)):
            raise InputError(f"{path}: is not a splat file; those are {', '.join(each.name for each in FORMATS)}")
        options = {"by_term": by_term} if format.signature == PLY_START else {}
        splats: Splats = _function(format.reader)(path, note, **options)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}") from error
    except MemoryError as error:
        raise InputError(f"{path}: its splats do not fit in the memory that is free") from error
    return replace(splats, up=AXES[format.up_axis]) if splats.up is None else splats


def write_splats(path: Path, splats: Splats, note: Note = lambda _: None) -> None:
    """In the format that the name asks for, and in the splats' own axes. `note` is told what the format cannot hold."""
    format = format_named(path)
    if not len(splats):
        raise InputError(f"{path}: there are no splats to write")
    check_count(path, len(splats))
    if splats.sh_degree > format.sh_degree:
        note(f"{path.name}: lowered the SH degree from {splats.sh_degree} to {format.sh_degree}, the format's highest")
        splats = with_sh_degree(splats, format.sh_degree)
    if splats.origin.any() and not format.holds_origin:
        origin, splats = splats.origin, replace(splats, origin=np.zeros(3))
        if np.abs(origin).max() <= FAR:
            splats = replace(splats, positions=(splats.positions + origin).astype(np.float32))
        else:
            note("{}: recentred, as the format has no offset; add {} {} {}".format(path.name, *origin.tolist()))
    if splats.up is not None and np.allclose(splats.up, AXES[format.up_axis], rtol=0, atol=1e-9):
        splats = replace(splats, up=None)  # it goes without saying
    _function(format.writer)(path, splats)


def _function(name: str) -> Any:
    module, function = name.split(".")
    return getattr(import_module(f".{module}", __package__), function)
