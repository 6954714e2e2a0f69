"""The operators that edit a whole splat."""

from functools import partial
from typing import Any, ClassVar

import bpy

from ...errors import InputError
from ...settings import HIGHEST_SH_DEGREE
from .. import objects
from . import crops
from .target import editable, edited_splat, leave_edit_mode


class SplatEdit(bpy.types.Operator):
    """Subclasses have `edit`, which gives the text to report or raises InputError before it changes anything."""

    bl_options: ClassVar = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select a splat")
        return edited_splat(context) is not None

    def execute(self, context: bpy.types.Context) -> set[str]:
        from .. import indicator

        context.view_layer.update()
        try:
            with indicator.shown():
                self.report({"INFO"}, self.edit(context, edited_splat(context)))
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class SPLATSMITH_OT_crop(SplatEdit):
    """Hide the splats outside a shape: the selected empty or mesh, or else a new one around the subject"""

    bl_idname = "splatsmith.crop"
    bl_label = "Crop"

    shape: bpy.props.StringProperty(
        name="Shape", description="The name of an empty or a closed mesh", options={"HIDDEN", "SKIP_SAVE"}
    )
    type: bpy.props.EnumProperty(
        name="New Shape",
        description="What to add if no shape is chosen",
        items=[("BOX", "Box", ""), ("SPHERE", "Sphere", "")],
    )
    invert: bpy.props.BoolProperty(name="Invert", description="Keep what is outside the shape", options={"SKIP_SAVE"})

    def edit(self, context: bpy.types.Context, object: bpy.types.Object) -> str:
        from .cropping import crop

        return crop(context, object, self.shape, self.type == "SPHERE", self.invert)


class SPLATSMITH_OT_apply_crop(SplatEdit):
    """Delete the splats that the crops hide"""

    bl_idname = "splatsmith.apply_crop"
    bl_label = "Apply Crop"

    def edit(self, context: bpy.types.Context, object: bpy.types.Object) -> str:
        from .cropping import apply_crop

        return apply_crop(context, object)


class SPLATSMITH_OT_remove_crop(SplatEdit):
    """Show again what a crop hides"""

    bl_idname = "splatsmith.remove_crop"
    bl_label = "Remove Crop"

    modifier: bpy.props.StringProperty(
        name="Modifier", description="The crop's name, or none for all", options={"HIDDEN", "SKIP_SAVE"}
    )

    def edit(self, context: bpy.types.Context, object: bpy.types.Object) -> str:
        chosen = [crop for crop in crops.crops_of(editable(object)) if self.modifier in {"", crop.name}]
        if not chosen:
            raise InputError(f"{object.name}: has no crop {self.modifier}".strip())
        leave_edit_mode(context)
        for crop in chosen:
            crops.remove(object, crop)
        objects.select_only(context, object)
        return "Removed the crop"


class SPLATSMITH_OT_remove_floaters(SplatEdit):
    """Delete splats that hang in the air, judged by the capture's cameras if there are any"""

    bl_idname = "splatsmith.remove_floaters"
    bl_label = "Remove Floaters"

    strength: bpy.props.FloatProperty(
        name="Strength", description="Above 1 finds more, at the risk of real detail", default=1, min=0, max=3
    )

    def edit(self, context: bpy.types.Context, object: bpy.types.Object) -> str:
        from .cleaning import remove_floaters

        return remove_floaters(object, self.strength)


class SPLATSMITH_OT_reduce(SplatEdit):
    """Make do with fewer splats, by merging or dropping those that matter least to the picture"""

    bl_idname = "splatsmith.reduce"
    bl_label = "Reduce"

    # No hard minimum: Blender would silently raise a script's 0 to it.
    count: bpy.props.IntProperty(
        name="Splats", description="How many to keep. Half, if not given", soft_min=1, default=1, options={"SKIP_SAVE"}
    )

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        self._fill_in(edited_splat(context))
        return set(context.window_manager.invoke_props_dialog(self))

    def edit(self, context: bpy.types.Context, object: bpy.types.Object) -> str:
        from .cleaning import reduce

        self._fill_in(object)
        return reduce(object, self.count)

    def _fill_in(self, object: bpy.types.Object) -> None:
        if not self.properties.is_property_set("count"):
            self.count = max(1, len(object.data.points) // 2)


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
        from .cleaning import lower_sh_degree

        return lower_sh_degree(object, self.degree)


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
        from .cleaning import adjust_colour

        return adjust_colour(object, self.exposure, self.temperature, self.tint, self.saturation)


class SPLATSMITH_OT_apply_transform(SplatEdit):
    """Move the selected splats' transforms into their data, sizes, rotations and colors included"""

    bl_idname = "splatsmith.apply_transform"
    bl_label = "Apply Transform"

    location: bpy.props.BoolProperty(name="Location", default=True)
    rotation: bpy.props.BoolProperty(name="Rotation", default=True)
    scale: bpy.props.BoolProperty(name="Scale", default=True)

    def edit(self, context: bpy.types.Context, object: bpy.types.Object) -> str:
        from .arranging import apply_transform

        return apply_transform(context, object, location=self.location, rotation=self.rotation, scale=self.scale)


class SPLATSMITH_OT_join(SplatEdit):
    """Join the selected splats into the active one, as they stand"""

    bl_idname = "splatsmith.join"
    bl_label = "Join"

    def edit(self, context: bpy.types.Context, object: bpy.types.Object) -> str:
        from .arranging import join

        return join(context, object, partial(self.report, {"WARNING"}))


register, unregister = bpy.utils.register_classes_factory(
    [
        SPLATSMITH_OT_crop,
        SPLATSMITH_OT_apply_crop,
        SPLATSMITH_OT_remove_crop,
        SPLATSMITH_OT_remove_floaters,
        SPLATSMITH_OT_reduce,
        SPLATSMITH_OT_lower_sh_degree,
        SPLATSMITH_OT_adjust_color,
        SPLATSMITH_OT_apply_transform,
        SPLATSMITH_OT_join,
    ]
)
