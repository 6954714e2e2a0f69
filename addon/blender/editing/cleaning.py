"""Remove Floaters, Adjust Color, Reduce and Lower SH Degree."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...errors import InputError
from ...settings import HIGHEST_SH_DEGREE
from ...splats import Camera, Doubles, Splats
from ...splats.colour import graded
from ...splats.floaters import find_floaters
from ...splats.progress import stage
from ...splats.reduction import reduction
from ...splats.transform import transformed
from .. import attributes
from ..pointcloud import from_pointcloud, sh_degree
from . import values
from .capture_link import capture_from_object, photo_cameras
from .operator import SplatEdit, editable, edited_splat


class SPLATSMITH_OT_remove_floaters(SplatEdit):
    """Delete splats that hang in the air, judged by the capture's cameras if there are any"""

    bl_idname = "splatsmith.remove_floaters"
    bl_label = "Remove Floaters"

    strength: bpy.props.FloatProperty(
        name="Strength", description="Above 1 finds more, at the risk of real detail", default=1, min=0, max=3
    )

    def edit(self, context: bpy.types.Context, object: bpy.types.Object) -> str:
        cloud = editable(object.data)
        with stage(0, 0.1):
            splats, cameras, _ = _among_cameras(object, bands=False)
        with stage(0.1, 0.8):
            floaters = find_floaters(splats, cameras, self.strength)
        del splats
        if floaters.any():
            with stage(0.8, 1):
                attributes.keep(cloud, np.flatnonzero(~floaters))
        judge = f"{len(cameras):,} cameras" if cameras else "their neighbors"
        return f"Deleted {floaters.sum():,} of {len(floaters):,} splats, judged by {judge}"


class SPLATSMITH_OT_reduce(SplatEdit):
    """Make do with fewer splats, by merging or dropping those that matter least to the picture"""

    bl_idname = "splatsmith.reduce"
    bl_label = "Reduce"

    count: bpy.props.IntProperty(
        name="Splats", description="How many to keep. Half, if not given", min=1, default=1, options={"SKIP_SAVE"}
    )

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        self._fill_in(edited_splat(context))
        return set(context.window_manager.invoke_props_dialog(self))

    def edit(self, context: bpy.types.Context, object: bpy.types.Object) -> str:
        self._fill_in(object)
        cloud = editable(object.data)
        if (count := len(cloud.points)) > self.count:
            with stage(0, 0.05):
                splats, cameras, matrix = _among_cameras(object, bands=True)
            with stage(0.05, 0.9):
                rows, kept = reduction(splats, self.count, cameras)
            del splats
            with stage(0.9, 1):
                attributes.keep(cloud, rows)
                values.write_splats(cloud, transformed(kept, np.linalg.inv(matrix)))
        return f"Kept {len(cloud.points):,} of {count:,} splats"

    def _fill_in(self, object: bpy.types.Object) -> None:
        if not self.properties.is_property_set("count"):
            self.count = len(object.data.points) // 2


class SPLATSMITH_OT_lower_sh_degree(SplatEdit):
    """Drop bands of the spherical harmonics: smaller, with colors that change less with the view"""

    bl_idname = "splatsmith.lower_sh_degree"
    bl_label = "Lower SH Degree"

    degree: bpy.props.IntProperty(
        name="Degree", description="The highest to keep. At 0 a splat has one color", min=0, max=HIGHEST_SH_DEGREE
    )

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        return set(context.window_manager.invoke_props_dialog(self))

    def edit(self, _context: bpy.types.Context, object: bpy.types.Object) -> str:
        values.lower_sh_degree(editable(object.data), self.degree)
        return f"The SH degree is {sh_degree(object.data)}"


def _slider(name: str, description: str, reach: float) -> Any:
    limits = {"soft_min": -reach, "soft_max": reach, "min": -4 * reach, "max": 4 * reach}
    return bpy.props.FloatProperty(name=name, description=description, options={"SKIP_SAVE"}, **limits)


class SPLATSMITH_OT_adjust_color(SplatEdit):
    """Change the exposure, white balance and saturation. In Edit Mode, of the selected splats"""

    bl_idname = "splatsmith.adjust_color"
    bl_label = "Adjust Color"

    exposure: _slider("Exposure", "In stops", 3)
    temperature: _slider("Temperature", "Positive is warmer", 1)
    tint: _slider("Tint", "Positive is more magenta, negative more green", 1)
    saturation: bpy.props.FloatProperty(
        name="Saturation", description="0 is gray", default=1, min=0, soft_max=2, max=10, options={"SKIP_SAVE"}
    )

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return set(context.window_manager.invoke_props_popup(self, event))

    def edit(self, _context: bpy.types.Context, object: bpy.types.Object) -> str:
        cloud = editable(object.data)
        rows = values.selected_rows(cloud) if object.mode == "EDIT" else values.ALL
        if not (count := len(cloud.points) if isinstance(rows, slice) else len(rows)):
            raise InputError(f"{object.name}: no splats are selected")
        settings = self.exposure, self.temperature, self.tint, self.saturation
        values.recolour(cloud, lambda splats: graded(splats, *settings), rows)
        return f"Adjusted {count:,} splats"


def _among_cameras(object: bpy.types.Object, bands: bool) -> tuple[Splats, list[Camera], Doubles]:
    """Its stored splats, moved to where its capture's cameras see them; those cameras; and that move."""
    splats, matrix = replace(from_pointcloud(object.data, bands), origin=np.zeros(3)), capture_from_object(object)
    if matrix is None or not np.linalg.det(matrix) or not (cameras := photo_cameras(object)):
        return splats, [], np.eye(4)
    # The cameras take the shift, which may be too large for float32.
    linear = np.eye(4)
    linear[:3, :3] = matrix[:3, :3]
    return transformed(splats, linear), [camera.relative_to(matrix[:3, 3]) for camera in cameras], linear


register, unregister = bpy.utils.register_classes_factory(
    [SPLATSMITH_OT_remove_floaters, SPLATSMITH_OT_reduce, SPLATSMITH_OT_lower_sh_degree, SPLATSMITH_OT_adjust_color]
)
