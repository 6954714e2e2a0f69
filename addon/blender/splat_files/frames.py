"""How a file's coordinates lie in Blender's world, and what an object remembers of that."""

from dataclasses import dataclass, field

import bpy
import numpy as np

from ...formats.axes import AXES
from ...formats.table import Format
from ...splats import Doubles
from ...splats.transform import standing

IMPORTED = "splatsmith_imported"  # a custom property of the object
VERSION = 1


@dataclass(frozen=True, eq=False)
class FileFrame:
    up: Doubles  # the world's z, in the file
    origin: Doubles = field(default_factory=lambda: np.zeros(3))  # the world's origin, in the file

    @property
    def world_from_file(self) -> Doubles:
        """For positions that are relative to the origin."""
        return standing(self.up)


def remember(object: bpy.types.Object, format: Format, frame: FileFrame) -> None:
    stored = {"version": VERSION, "format": format.name, "up": frame.up.tolist(), "origin": frame.origin.tolist()}
    object[IMPORTED] = stored


def frame_for(object: bpy.types.Object, format: Format) -> FileFrame:
    """That of the file that the object came from, if it was of this format. Otherwise the format's usual one."""
    stored = object.get(IMPORTED, {})
    if stored.get("version") == VERSION and stored["format"] == format.name:
        return FileFrame(np.array(stored["up"]), np.array(stored["origin"]))
    return FileFrame(AXES[format.up_axis])
