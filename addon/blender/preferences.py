"""The add-on's preferences, and the operators that install the training runtime.

The interpreter is a preference and not a property of the scene, so that opening a .blend never chooses a program.
"""

from pathlib import Path

import bpy

from . import objects, properties, widgets
from .background import state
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
        from ..jobs import runtime
        from .installing import draw_runtime

        layout = self.layout
        layout.use_property_split = True
        layout.prop(self, "results", placeholder=str(results_folder()))
        layout.prop(self, "python", placeholder="Automatic")
        if python := draw_runtime(context, layout):
            widgets.fact(layout, "Trains With", str(python))
        if runtime.folder().exists():
            layout.operator("splatsmith.remove_runtime", icon="TRASH")


class SPLATSMITH_OT_install_runtime(JobOperator):
    """Install PyTorch and a compiler into a folder of their own. You see the download's size before it starts"""

    bl_idname = "splatsmith.install_runtime"
    bl_label = "Install Runtime"
    kind = "install"

    accept: bpy.props.BoolProperty(options={"HIDDEN", "SKIP_SAVE"})

    def start(self, context: bpy.types.Context) -> state.Activity:
        from . import installing

        return installing.start_online(self.accept, ask_first=self.clicked)


class SPLATSMITH_OT_install_runtime_from_folder(JobOperator):
    """Install with no network, from a folder that `blender -c splatsmith install-runtime --download` has filled"""

    bl_idname = "splatsmith.install_runtime_from_folder"
    bl_label = "Install from Folder"
    kind = "install"

    directory: properties.picked_path("DIR_PATH")

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def start(self, context: bpy.types.Context) -> state.Activity:
        from . import installing

        return installing.start_from_folder(objects.absolute(self.directory))


class SPLATSMITH_OT_remove_runtime(JobOperator):
    """Delete what Install Runtime downloaded. Splats still show and render without it"""

    bl_idname = "splatsmith.remove_runtime"
    bl_label = "Remove Runtime"
    kind = "install"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return set(context.window_manager.invoke_confirm(self, event))

    def start(self, context: bpy.types.Context) -> state.Activity:
        from . import installing

        return installing.start_removal()


def chosen_python() -> str:
    return _path("python")


def results_folder() -> Path:
    from ..jobs import runtime

    return Path(_path("results") or runtime.home() / "results").expanduser().absolute()


def _path(name: str) -> str:
    """Empty where the package was registered without being installed. Never relative to the open .blend."""
    addon = bpy.context.preferences.addons.get(ADDON)
    return str(getattr(addon.preferences, name)) if addon else ""


register, unregister = bpy.utils.register_classes_factory(
    [
        Preferences,
        SPLATSMITH_OT_install_runtime,
        SPLATSMITH_OT_install_runtime_from_folder,
        SPLATSMITH_OT_remove_runtime,
    ]
)
