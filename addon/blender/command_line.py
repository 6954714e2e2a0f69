"""`blender -c splatsmith ...`: the command line, run by the interpreter that trains."""

import bpy

from . import preferences

_handles: list[object] = []


def _run(arguments: list[str]) -> int:
    from ..jobs import runtime

    return runtime.run_command_line(arguments, preferences.chosen_python(), bpy.app.online_access)


def register() -> None:
    _handles.append(bpy.utils.register_cli_command("splatsmith", _run))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_handles.pop())
