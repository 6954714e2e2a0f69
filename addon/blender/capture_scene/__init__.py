"""Capture Scene: photographs the selected objects from all around, so that they can become a splat."""

from collections.abc import Generator

import bpy

from ...errors import InputError
from ...settings import SceneCaptureSettings
from .. import objects, properties
from ..background import state
from ..background.operators import JobOperator


@properties.declares(SceneCaptureSettings)
class SPLATSMITH_OT_capture_scene(JobOperator):
    """Render the selected objects and their children from all around into a new folder, as a capture to train"""

    bl_idname = "splatsmith.capture_scene"
    bl_label = "Capture Scene"
    kind = "import"

    filepath: properties.picked_path("FILE_PATH")
    then_import: bpy.props.BoolProperty(
        name="Import", description="Add the capture's cameras around the objects, ready to train", default=True
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if not context.view_layer.objects.selected:
            cls.poll_message_set("Select the objects to capture")
            return False
        return super().poll(context)

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        for name in (*dict(SceneCaptureSettings.declared()), "then_import"):
            self.layout.prop(self, name)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.filepath = f"{bpy.path.clean_name(context.view_layer.objects.selected[0].name)}-capture"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        from .shoot import shoot

        if not self.filepath:
            self.report({"ERROR"}, "Choose a new folder for the capture")
            return {"CANCELLED"}
        selected = set(context.view_layer.objects.selected)
        chosen = selected.union(*(object.children_recursive for object in selected))
        settings = properties.read(SceneCaptureSettings, self)
        self._photos: Generator[int] = shoot(context, chosen, objects.absolute(self.filepath), settings)
        self._timer = None
        outcome = self._advance(context)
        while "RUNNING_MODAL" in outcome and not self.clicked:
            outcome = self._advance(context)
        if "RUNNING_MODAL" in outcome:
            self._timer = context.window_manager.event_timer_add(0.05, window=context.window)
            context.window_manager.modal_handler_add(self)
        return outcome

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        """Takes every event, as the scene must stay the same from the first photo to the last."""
        if event.type == "ESC":
            self.cancel(context)
            return {"CANCELLED"}
        return self._advance(context) if event.type == "TIMER" else {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        self._photos.close()
        if self._timer:
            context.window_manager.event_timer_remove(self._timer)
        if self.clicked:
            context.workspace.status_text_set(None)

    def _advance(self, context: bpy.types.Context) -> set[str]:
        try:
            taken = next(self._photos, None)
        except (InputError, RuntimeError) as error:  # the render operator's errors are RuntimeErrors
            self.cancel(context)
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        if taken is not None:
            if self.clicked:
                context.workspace.status_text_set(f"Rendering photo {taken + 1} of {self.photos}. Esc cancels")
            return {"RUNNING_MODAL"}
        self.cancel(context)
        return super().execute(context) if self.then_import else {"FINISHED"}

    def start(self, context: bpy.types.Context) -> state.Activity:
        from ..captures.importing import start_import

        return start_import(objects.absolute(self.filepath), upright=False, take_camera=False)


register, unregister = bpy.utils.register_classes_factory([SPLATSMITH_OT_capture_scene])
