"""Finds the splats of an evaluated depsgraph, and uploads only those that changed."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...errors import InputError
from ...splats import Doubles, Floats, Splats
from ...splats.progress import counted, stage
from .. import attributes, updates
from ..matrices import corners
from ..pointcloud import from_evaluated
from ..schema import drawn_by_blender, holds_splats
from .upload import UploadedSplats

SURFACE_TYPES = {"MESH", "CURVE", "SURFACE", "META", "FONT", "CURVES", "POINTCLOUD", "GREASEPENCIL"}
MAX_SURFACES = 64  # more than these are not worth telling apart

type Use = tuple[int, int, bool]  # an object's session_uid, the address of a point cloud it shows, and Edit Mode


@dataclass(frozen=True, eq=False)
class Placed[Held = UploadedSplats]:
    """One point cloud, wherever one object of the scene puts it."""

    owner: bpy.types.Object  # the original that is hidden or selected: the instancer, if there is one
    source: bpy.types.Object  # the original whose data this is
    splats: Held
    world_from_object: Doubles  # (instances, 4, 4)
    drawn_by_blender: bool


@dataclass(frozen=True, eq=False)
class Surface:
    """Other geometry, which may hide splats."""

    owner: bpy.types.Object
    corners: Doubles  # (4, 8): its bounding box in the world, as homogeneous columns


@dataclass(frozen=True, eq=False)
class Contents[Held = UploadedSplats]:
    placed: tuple[Placed[Held], ...] = ()
    surfaces: tuple[Surface, ...] | None = ()  # None if there are too many to list


class Gatherer[Held = UploadedSplats]:
    """Follows one depsgraph. With `everything`, it also takes the splats that Blender would draw itself.

    `upload` takes splats and their selection to where they are drawn, if that is not Blender's GPU context.
    """

    def __init__(
        self, *, everything: bool = False, upload: Callable[[Splats, Floats | None], Held] | None = None
    ) -> None:
        self._everything = everything
        self._upload: Callable[[Splats, Floats | None], Any] = upload or UploadedSplats
        self._address = 0
        self._contents: Contents[Held] | None = None
        self._uploads: dict[Use, Held] = {}
        self._changed: set[int] = set()
        self._refusal = ""
        updates.followers.add(self)

    def gather(self, depsgraph: bpy.types.Depsgraph) -> Contents[Held]:
        """The very same value, or error, until the depsgraph changes. Needs an active GPU context."""
        if depsgraph.as_pointer() != self._address:
            self._address, self._contents, self._uploads = depsgraph.as_pointer(), None, {}
        if self._contents is None:
            self._refusal = ""
            try:
                self._contents = self._collect(depsgraph)
            except InputError as error:  # trying again in every redraw would read millions of splats each time
                self._contents, self._refusal = Contents(), str(error)
        if self._refusal:
            raise InputError(self._refusal)
        return self._contents

    def note_updates(self, depsgraph: bpy.types.Depsgraph) -> None:
        if depsgraph.as_pointer() == self._address:
            self._contents = None
            self._changed.update(
                update.id.original.session_uid for update in depsgraph.updates if update.is_updated_geometry
            )

    def _collect(self, depsgraph: bpy.types.Depsgraph) -> Contents[Held]:
        matrices: dict[tuple[bpy.types.Object, bpy.types.Object, bpy.types.PointCloud], list[Doubles]]
        matrices, surfaces = defaultdict(list), list[Surface]()
        for instance in depsgraph.object_instances:
            object = instance.object  # a stand-in, which the next turn of the loop overwrites
            if object.type not in SURFACE_TYPES or not instance.show_self:
                continue
            is_ours = object.type == "POINTCLOUD" and self._takes(object.data)
            if not is_ours and len(surfaces) > MAX_SURFACES:
                continue
            owner, matrix = (instance.parent or object).original, np.array(instance.matrix_world, np.float64)
            if not np.isfinite(matrix).all():
                continue
            if is_ours:
                matrices[owner, object.original, object.data].append(matrix)
            else:
                surfaces.append(Surface(owner, matrix @ corners(object)))

        # An address can be reused, so it names the same data only while an object that shows it is unchanged.
        uses = {key: (key[1].session_uid, key[2].as_pointer(), key[1].mode == "EDIT") for key in matrices}
        uploads = {
            use[1:]: self._uploads[use] for use in uses.values() if use in self._uploads and use[0] not in self._changed
        }
        self._uploads, self._changed = {}, set()
        placed = []
        for (owner, source, cloud), use in counted(uses.items()):
            if use[1:] not in uploads:
                uploads[use[1:]] = self._uploaded(cloud, source)
            self._uploads[use] = uploads[use[1:]]
            places = np.array(matrices[owner, source, cloud])
            placed.append(Placed(owner, source, self._uploads[use], places, drawn_by_blender(cloud)))
        return Contents(tuple(placed), tuple(surfaces) if len(surfaces) <= MAX_SURFACES else None)

    def _uploaded(self, cloud: bpy.types.PointCloud, source: bpy.types.Object) -> Any:
        selected = attributes.selection(cloud).astype(np.float32) if source.mode == "EDIT" else None
        with stage(0, 0.6):
            splats = from_evaluated(cloud, source)
        with stage(0.6, 1):
            return self._upload(splats, selected)

    def _takes(self, cloud: bpy.types.PointCloud) -> bool:
        return holds_splats(cloud) and (self._everything or not drawn_by_blender(cloud))
