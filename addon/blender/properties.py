"""Blender properties made from the declared settings, and those that several operators share."""

from collections.abc import Callable
from typing import Any

import bpy

from ..settings import Setting, Settings


def declares[Class: type](settings: type[Settings], **options: Any) -> Callable[[Class], Class]:
    """A class decorator that gives an operator or a property group one property for each setting."""

    def decorate(cls: Class) -> Class:
        cls.__annotations__ |= {name: _property(setting, options) for name, setting in settings.declared()}
        return cls

    return decorate


def read[Group: Settings](settings: type[Group], owner: bpy.types.bpy_struct) -> Group:
    return settings(**{name: getattr(owner, name) for name, _ in settings.declared()})


def picked_path(subtype: str, description: str = "") -> Any:
    """What a file browser or a script fills in for one call. It may start with Blender's //."""
    options = {"HIDDEN", "SKIP_SAVE", "PATH_SUPPORTS_BLEND_RELATIVE"}
    return bpy.props.StringProperty(subtype=subtype, description=description, options=options)


def _property(setting: Setting, options: dict[str, Any]) -> Any:
    options = {"name": setting.label, "description": setting.help, "default": setting.default, **options}
    if setting.choices:
        items = [(value, _choice_label(value), help) for value, help in setting.choices.items()]
        return bpy.props.EnumProperty(items=items, **options)
    if setting.limits:
        options["min"], options["max"] = setting.limits
    kinds = {
        bool: bpy.props.BoolProperty,
        int: bpy.props.IntProperty,
        float: bpy.props.FloatProperty,
        str: bpy.props.StringProperty,
    }
    return kinds[type(setting.default)](**options)


def _choice_label(value: str) -> str:
    return value.upper() if value in {"cpu", "cuda", "gpu"} else value.title()
