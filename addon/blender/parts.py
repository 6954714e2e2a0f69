"""Registering a package part by part."""

from collections.abc import Callable, Sequence
from importlib import import_module


def registration(package: str, parts: Sequence[str]) -> tuple[Callable[[], None], Callable[[], None]]:
    """A package's `register` and `unregister`, which call those of the named modules, in order and in reverse."""

    def register() -> None:
        for name in parts:
            import_module(f".{name}", package).register()

    def unregister() -> None:
        for name in reversed(parts):
            import_module(f".{name}", package).unregister()

    return register, unregister
