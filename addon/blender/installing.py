"""Offering, installing and removing the training runtime."""

from functools import partial
from pathlib import Path

import bpy

from ..errors import InputError
from ..jobs import client, installer, runtime
from ..jobs.plans import Plan, Request, make_plan
from . import preferences, widgets
from .background import state, trainer

_enquiry: installer.Installation | None = None  # its plan is what the user is offered


def start_online(accept: bool, ask_first: bool) -> state.Activity:
    """With `ask_first` it only finds out what to offer, and a later call can `accept` that."""
    global _enquiry
    if not bpy.app.online_access:
        raise InputError("Installing needs Allow Online Access, in Preferences > System > Network")
    offer, _enquiry = _offer(), None
    if accept and offer:
        task = installer.Installation(partial(installer.install, offer))
    elif ask_first:
        task = _enquiry = installer.Installation(partial(make_plan, Request()))
    else:
        task = installer.Installation(partial(installer.plan_and_install, Request()))
    return state.Activity("install", task)


def start_from_folder(folder: Path) -> state.Activity:
    return state.Activity("install", installer.Installation(partial(installer.plan_and_install, Request(folder))))


def start_removal() -> state.Activity:
    trainer.close()
    client.close_workers(wait=10)
    return state.Activity("install", installer.Installation(installer.remove))


def draw_runtime(context: bpy.types.Context, layout: bpy.types.UILayout) -> Path | None:
    """Returns the interpreter that trains, or shows how to get one."""
    try:
        python = runtime.find_python(preferences.chosen_python())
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
