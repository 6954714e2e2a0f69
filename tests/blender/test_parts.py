"""Registering."""

import bpy

from splatsmith.addon.blender.parts import additions


def test_handlers_and_menu_entries_outlast_a_file_and_leave_with_the_addon():
    loads, menu = [], bpy.types.TOPBAR_MT_file_import
    entries = len(menu._dyn_ui_initialize())
    register, unregister = additions(
        handlers={"load_post": lambda *_: loads.append(None)},
        menu_entries={menu.__name__: ("wm.open_mainfile", "Open")},
    )
    register()
    for _ in range(2):
        bpy.ops.wm.read_homefile(use_empty=True)
    assert (len(loads), len(menu._dyn_ui_initialize())) == (2, entries + 1)
    unregister()
    bpy.ops.wm.read_homefile(use_empty=True)
    assert (len(loads), len(menu._dyn_ui_initialize())) == (2, entries)
