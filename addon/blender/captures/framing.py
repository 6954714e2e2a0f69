"""Gives the scene a photo's size and pixel aspect while that photo's camera is the scene's camera.

Blender keeps both on the scene, and a camera lines up with its photo only when they match. The scene gets its own
values back once another camera takes over.
"""

from typing import TYPE_CHECKING

import bpy

from .tree import FRAME

if TYPE_CHECKING:
    from ..cameras import Frame

# A custom property of the scene: the frame that was applied, the values that it gave, and those that it replaced.
LOAN = "splatsmith_framing"
FIELDS = ("resolution_x", "resolution_y", "pixel_aspect_x", "pixel_aspect_y")


def follow_camera(scene: bpy.types.Scene, *_: object) -> None:
    wanted = list(scene.camera.get(FRAME, ())) if scene.camera else []
    loan = scene.get(LOAN)
    if wanted == (list(loan["frame"]) if loan else []) or not scene.is_editable or bpy.app.is_job_running("RENDER"):
        return
    if loan:
        if _values(scene) == loan["given"].to_dict():  # what the user has set since then stays
            for name, value in loan["replaced"].items():
                setattr(scene.render, name, value)
        del scene[LOAN]
    if wanted:
        from ..cameras import set_frame

        replaced = _values(scene)
        set_frame(scene.render, round(wanted[0]), round(wanted[1]), wanted[2])
        scene[LOAN] = {"frame": wanted, "given": _values(scene), "replaced": replaced}


def frame_of(scene: bpy.types.Scene, camera: bpy.types.Object) -> "Frame":
    """What the scene has, or would have, while this is its camera."""
    if frame := camera.get(FRAME):
        return round(frame[0]), round(frame[1]), frame[2]
    values, loan = _values(scene), scene.get(LOAN)
    if loan and values == loan["given"].to_dict():
        values = loan["replaced"].to_dict()
    width, height, across, down = (values[name] for name in FIELDS)
    return round(width), round(height), down / across


def _values(scene: bpy.types.Scene) -> dict[str, float]:
    return {name: getattr(scene.render, name) for name in FIELDS}
