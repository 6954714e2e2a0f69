"""Splats as they lie in memory, in an uncompressed .npz: the quickest way from the worker to the live preview."""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from ..errors import InputError
from ..files import replacing
from ..splats import Splats


def write_snapshot(path: Path, splats: Splats) -> None:
    values = {name: value for name, value in vars(splats).items() if value is not None}
    with replacing(path) as stream:
        np.savez(stream, allow_pickle=False, **values)


def read_snapshot(path: Path) -> Splats:
    """InputError if it is gone: the worker keeps only the newest few, so read the last one announced."""
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as arrays:
            values = dict(arrays)
    except (OSError, ValueError, EOFError, BadZipFile) as error:
        raise InputError(f"{path}: not a readable snapshot: {error}") from error
    return Splats(antialiased=bool(values.pop("antialiased")), **values)
