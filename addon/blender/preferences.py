"""The add-on's preferences, and installing the training runtime.

The interpreter is a preference and not a property of the scene, so that opening a .blend never chooses a program.
"""

from functools import partial
from pathlib import Path

import bpy

from ..errors import InputError
from ..jobs import client, installer, runtime
from ..jobs.plans import Plan, Request, make_plan
from . import objects, properties, widgets
from .background import state, trainer
from .background.operators import JobOperator

ADDON = __name__.removesuffix(".addon.blender.preferences")

_enquiry: installer.Installation | None = None  # its plan is what the user is offered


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
    """Install PyTorch and a compiler into a folder of their own. You see the download's size before it starts"""

    bl_idname = "splatsmith.install_runtime"
    bl_label = "Install Runtime"
    kind = "install"

    accept: bpy.props.BoolProperty(options={"HIDDEN", "SKIP_SAVE"})

    def start(self, context: bpy.types.Context) -> state.Activity:
        global _enquiry
        if not bpy.app.online_access:
            raise InputError("Installing needs Allow Online Access, in Preferences > System > Network")
        offer, _enquiry = _offer(), None
        if self.accept and offer:
            task = installer.Installation(partial(installer.install, offer))
        elif self.clicked:
            task = _enquiry = installer.Installation(partial(make_plan, Request()))
        else:
            task = installer.Installation(partial(installer.plan_and_install, Request()))
        return state.Activity(self.kind, task)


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
        request = Request(objects.absolute(self.directory))
        return state.Activity(self.kind, installer.Installation(partial(installer.plan_and_install, request)))


class SPLATSMITH_OT_remove_runtime(JobOperator):
    """Delete what Install Runtime downloaded. Splats still show and render without it"""

    bl_idname = "splatsmith.remove_runtime"
    bl_label = "Remove Runtime"
    kind = "install"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return set(context.window_manager.invoke_confirm(self, event))

    def start(self, context: bpy.types.Context) -> state.Activity:
        trainer.close()
        client.close_workers(wait=10)
        return state.Activity(self.kind, installer.Installation(installer.remove))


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
        _draw_install(context, layout)
    widgets.messages(context, layout, "install")
    return python


def _draw_install(context: bpy.types.Context, layout: bpy.types.UILayout) -> None:
    offer = _offer()
    text = f"{installer.describe(offer)} {offer.remark}" if offer else "Training needs a one-time download."
    widgets.paragraph(context, layout, text)
    row = layout.row(align=True)
    row.scale_y, row.enabled = 1.5, bpy.app.online_access
    if offer:
        label = f"Download {installer.in_words(installer.download_size(offer))}"
        row.operator("splatsmith.install_runtime", text=label, icon="IMPORT").accept = True
        row.operator("splatsmith.install_runtime", text="", icon="FILE_REFRESH")
    else:
        row.operator("splatsmith.install_runtime", icon="IMPORT")
    if not bpy.app.online_access:
        layout.operator("extensions.userpref_allow_online", text="Allow Online Access", icon="INTERNET")
    layout.operator("splatsmith.install_runtime_from_folder", icon="FILE_FOLDER")


def _offer() -> Plan | None:
    return _enquiry.plan if _enquiry else None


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
