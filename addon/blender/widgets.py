"""Pieces of interface that several panels share."""

import textwrap

import bpy

from .background import state

CHARACTER_WIDTH = 6.4  # pixels at a scale of 1: a little over the interface font's mean
MARGINS = 60


def paragraph(context: bpy.types.Context, layout: bpy.types.UILayout, text: str, icon: str = "NONE") -> None:
    """A label that wraps."""
    columns = (context.region.width / context.preferences.system.ui_scale - MARGINS) / CHARACTER_WIDTH
    column = layout.column(align=True)
    column.scale_y = 0.8
    for line in textwrap.wrap(text, max(12, int(columns) - 3 * (icon != "NONE"))):
        column.label(text=line, icon=icon, translate=False)
        icon = icon if icon == "NONE" else "BLANK1"


def main_button(layout: bpy.types.UILayout, operator: str, **options: str) -> bpy.types.OperatorProperties:
    row = layout.row()
    row.scale_y = 1.5
    return row.operator(operator, **options)


def fact(layout: bpy.types.UILayout, name: str, value: str) -> None:
    """A read-only line, aligned with the properties around it."""
    split = layout.split(factor=0.4)
    label = split.row()
    label.alignment = "RIGHT"
    label.label(text=name)
    split.label(text=value, translate=False)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def progress(layout: bpy.types.UILayout, activity: state.Activity) -> None:
    bar = layout.row()
    bar.scale_y = 1.5
    done = activity.progress.done / max(1, activity.progress.total) if activity.progress else 0
    bar.progress(factor=done, text=activity.describe(), translate=False)
    buttons = layout.row(align=True)
    if activity.trains:
        text, icon = ("Continue", "PLAY") if activity.paused else ("Pause", "PAUSE")
        buttons.operator("splatsmith.pause", text=text, icon=icon)
    buttons.operator("splatsmith.stop", text="Stop" if activity.trains else "Cancel", icon="X")


def messages(context: bpy.types.Context, layout: bpy.types.UILayout, kind: state.Kind) -> None:
    for message in state.messages:
        if message.kind == kind:
            paragraph(context, layout.box(), message.text, "ERROR" if message.is_error else "INFO")
