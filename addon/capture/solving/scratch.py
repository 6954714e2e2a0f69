"""What the two sides of a solve hand each other, in its scratch folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...files import Writer


@dataclass(frozen=True)
class Subject:
    """A photo to be placed."""

    name: str  # in the model
    size: tuple[int, int]  # of its pixels as they are stored
    working_size: tuple[int, int]  # at which its features were found
    lens: int  # the same for photos that share one, counted from 0
    focal: float | None  # in working pixels, if its EXIF tells


def array_file(folder: Path, photo: int, kind: str) -> Path:
    """The kinds are "pixels", and a row a feature: "keypoints" (x, y in working pixels), "descriptors", "colours"."""
    return folder / f"{photo}.{kind}.npy"


def save_array(folder: Path, photo: int, kind: str, array: NDArray[Any]) -> None:
    with Writer(array_file(folder, photo, kind), "w") as stream:
        np.save(stream, array)
