"""Registering a package part by part."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any

import bpy

type Pair = tuple[Callable[[], None], Callable[[], None]]  # `register` and `unregister`


def registration(package: str, parts: Sequence[str]) -> Pair:
    """A package's `register` and `unregister`, which call those of the named modules, in order and in reverse."""

    def register() -> None:
        for name in parts:
            import_module(f".{name}", package).register()

    def unregister() -> None:
        for name in reversed(parts):
            import_module(f".{name}", package).unregister()

    return register, unregister


def additions(
    classes: Sequence[type] = (),
    handlers: Mapping[str, Callable[..., None]] = {},
    menu_entries: Mapping[str, tuple[str, str]] = {},
    properties: Mapping[tuple[type, str], Any] = {},
) -> Pair:
    """A module's `register` and `unregister`.

    `handlers` go by their list in `bpy.app.handlers`, and outlast the open file. `menu_entries` go by their menu's
    class, and are an operator's name and its text. `properties` go by the type that gets them, and their name.
    """
    register_classes, unregister_classes = bpy.utils.register_classes_factory(classes)
    hooks = [(getattr(bpy.app.handlers, name), bpy.app.handlers.persistent(each)) for name, each in handlers.items()]
    hooks += [(getattr(bpy.types, menu), _entry(*entry)) for menu, entry in menu_entries.items()]

    def register() -> None:
        register_classes()
        for (owner, name), each in properties.items():
            setattr(owner, name, each)
        for place, function in hooks:
            place.append(function)

    def unregister() -> None:
        for place, function in hooks:
            place.remove(function)
        for owner, name in properties:
            delattr(owner, name)
        unregister_classes()

    return register, unregister


def _entry(operator: str, text: str) -> Callable[..., None]:
    def draw(menu: bpy.types.Menu, _context: bpy.types.Context) -> None:
        menu.layout.operator(operator, text=text)

    return draw
