"""What a picture is of."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from ...splats import Doubles
from ...splats.transform import nearest_orthogonal
from .upload import UploadedSplats


class Display(IntEnum):
    COLOR = 0
    DEPTH = 1
    POINTS = 2
    ELLIPSOIDS = 3


@dataclass(frozen=True)
class Style:
    display: Display = Display.COLOR
    point_radius: float = 1.5  # in pixels
    highlight: tuple[float, float, float, float] = (0, 0, 0, 0)  # the sRGB colour of selected splats, and its share


@dataclass(frozen=True, eq=False)
class Layer:
    """The same splats in any number of places. All layers of a picture share one depth order."""

    splats: UploadedSplats
    world_from_object: Doubles  # (instances, 4, 4), any affine maps
    style: Style = Style()

    @property
    def slot_count(self) -> int:
        return self.splats.count * len(self.world_from_object)

    @cached_property
    def harmonics_from_world(self) -> Doubles:
        """(instances, 3, 3). Colours turn with an object but do not stretch, as under `transformed`."""
        return np.swapaxes(nearest_orthogonal(self.world_from_object[:, :3, :3]), 1, 2)
