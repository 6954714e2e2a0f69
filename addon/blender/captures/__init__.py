"""Captures in the scene: a camera a photo and the seed points, under one parent."""

from ..parts import additions
from . import framing, operators

register, unregister = additions(
    [
        operators.SPLATSMITH_OT_import_capture,
        operators.SPLATSMITH_OT_look_through,
        operators.SPLATSMITH_OT_flip,
        operators.SPLATSMITH_OT_export_capture,
    ],
    handlers={"depsgraph_update_post": framing.follow_camera},
    menu_entries={
        "TOPBAR_MT_file_import": ("splatsmith.import_capture", "Capture (photos, video, COLMAP, .json)"),
        "TOPBAR_MT_file_export": ("splatsmith.export_capture", "Capture (COLMAP, .json)"),
    },
)
