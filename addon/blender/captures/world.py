"""Objects and cameras in a capture's own coordinates."""

import bpy
import numpy as np

from ...errors import InputError
from ...splats import Camera, Doubles
from .. import cameras, matrices


class World:
    """Follows the capture's parent, so moving that changes nothing. Without one, it is the scene's."""

    def __init__(self, parent: bpy.types.Object | None, origin: Doubles) -> None:
        self._parent, self.from_parent = parent, np.eye(4)
        self.from_parent[:3, 3] = origin

    def local(self, object: bpy.types.Object) -> Doubles:
        """The object's matrix in the parent's frame."""
        parent = matrices.world_matrix(self._parent) if self._parent else np.eye(4)
        if not np.linalg.det(parent):
            raise InputError(f"{self._parent and self._parent.name}: its scale is zero")
        return np.asarray(np.linalg.solve(parent, matrices.world_matrix(object)), np.float64)

    def matrix(self, object: bpy.types.Object) -> Doubles:
        return np.asarray(self.from_parent @ self.local(object), np.float64)

    def camera(self, object: bpy.types.Object, frame: cameras.Frame) -> Camera:
        matrix = self.matrix(object)
        if object.data.type != "PERSP":
            raise InputError(f"{object.name}: only a perspective camera can hold a photo")
        if np.linalg.det(matrix) <= 0:
            raise InputError(f"{object.name}: is mirrored or flat. Give it a positive scale")
        return cameras.seen_by(object.data, matrix, frame)
