"""Captures in the scene: a camera a photo and the seed points, under one parent."""

import bpy

from . import framing, operators

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    [operators.SPLATSMITH_OT_import_capture, operators.SPLATSMITH_OT_look_through, operators.SPLATSMITH_OT_flip]
)


def register() -> None:
    _register_classes()
    bpy.app.handlers.depsgraph_update_post.append(framing.follow_camera)


def unregister() -> None:
    bpy.app.handlers.depsgraph_update_post.remove(framing.follow_camera)
    _unregister_classes()
