"""The add-on's preferences, and installing the training runtime.

The interpreter is a preference and not a property of the scene, so that opening a .blend never chooses a program.
"""

from pathlib import Path

import bpy

from ..errors import InputError
from ..jobs import installer, runtime
from . import widgets
from .background import state, trainer
from .background.operators import JobOperator

ADDON = __name__.removesuffix(".addon.blender.preferences")


class Preferences(bpy.types.AddonPreferences):
    bl_idname = ADDON

    python: bpy.props.StringProperty(
        name="Python",
        description="An interpreter that has what training needs. Leave it empty to use the installed runtime",
        subtype="FILE_PATH",
    )
    results: bpy.props.StringProperty(
        name="Results",
        description="Where each training run gets a folder. Leave it empty to use Splatsmith's own",
        subtype="DIR_PATH",
    )

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.use_property_split = True
        layout.prop(self, "results", placeholder=str(results_folder()))
        layout.prop(self, "python", placeholder="Automatic")
        if python := draw_runtime(context, layout):
            widgets.fact(layout, "Trains With", str(python))
        if runtime.folder().exists():
            layout.operator("splatsmith.remove_runtime", icon="TRASH")


class SPLATSMITH_OT_install_runtime(JobOperator):
    """Download PyTorch and a compiler into a folder of their own. With an NVIDIA card this is several gigabytes"""

    bl_idname = "splatsmith.install_runtime"
    bl_label = "Install Runtime"
    kind = "install"

    def start(self, context: bpy.types.Context) -> state.Activity:
        if not bpy.app.online_access:
            raise InputError("Installing needs Allow Online Access, in Preferences > System > Network")
        trainer.close()
        return state.Activity(self.kind, installer.Installation())


class SPLATSMITH_OT_remove_runtime(bpy.types.Operator):
    """Delete what Install Runtime downloaded. Splats still show and render without it"""

    bl_idname = "splatsmith.remove_runtime"
    bl_label = "Remove Runtime"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return state.running is None

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return set(context.window_manager.invoke_confirm(self, event))

    def execute(self, context: bpy.types.Context) -> set[str]:
        trainer.close(wait=10)
        try:
            installer.remove()
        except InputError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


def chosen_python() -> str:
    return _path("python")


def results_folder() -> Path:
    return Path(_path("results") or runtime.home() / "results").expanduser().absolute()


def draw_runtime(context: bpy.types.Context, layout: bpy.types.UILayout) -> Path | None:
    """Returns the interpreter that trains, or shows how to get one."""
    try:
        python = runtime.find_python(chosen_python())
    except InputError as error:
        widgets.paragraph(context, layout.box(), f"{error}. Choose another in the add-on's preferences", "ERROR")
        return None
    if state.running and state.running.kind == "install":
        widgets.progress(layout, state.running)
    elif python is None:
        widgets.paragraph(context, layout, "Training needs a one-time download.")
        button = layout.column()
        button.enabled = bpy.app.online_access
        widgets.main_button(button, "splatsmith.install_runtime", icon="IMPORT")
        if not bpy.app.online_access:
            layout.operator("extensions.userpref_allow_online", text="Allow Online Access", icon="INTERNET")
    widgets.messages(context, layout, "install")
    return python


def _path(name: str) -> str:
    """Empty where the package was registered without being installed. Never relative to the open .blend."""
    addon = bpy.context.preferences.addons.get(ADDON)
    return str(getattr(addon.preferences, name)) if addon else ""


register, unregister = bpy.utils.register_classes_factory(
    [Preferences, SPLATSMITH_OT_install_runtime, SPLATSMITH_OT_remove_runtime]
)
