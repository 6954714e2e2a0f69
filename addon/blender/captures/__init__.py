"""Captures in the scene: a camera a photo and the seed points, under one parent."""

import bpy

from . import export, framing, operators

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    [
        operators.SPLATSMITH_OT_import_capture,
        operators.SPLATSMITH_OT_look_through,
        operators.SPLATSMITH_OT_flip,
        export.SPLATSMITH_OT_export_capture,
    ]
)


def _import_entry(menu: bpy.types.Menu, context: bpy.types.Context) -> None:
    menu.layout.operator("splatsmith.import_capture", text="Capture (photos, video, COLMAP, .json)")


def _export_entry(menu: bpy.types.Menu, context: bpy.types.Context) -> None:
    menu.layout.operator("splatsmith.export_capture", text="Capture (COLMAP, .json)")


def register() -> None:
    _register_classes()
    bpy.app.handlers.depsgraph_update_post.append(framing.follow_camera)
    bpy.types.TOPBAR_MT_file_import.append(_import_entry)
    bpy.types.TOPBAR_MT_file_export.append(_export_entry)


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_export.remove(_export_entry)
    bpy.types.TOPBAR_MT_file_import.remove(_import_entry)
    bpy.app.handlers.depsgraph_update_post.remove(framing.follow_camera)
    _unregister_classes()
