"""Small things done to objects by several features."""

from pathlib import Path

import bpy


def select_only(context: bpy.types.Context, object: bpy.types.Object) -> None:
    """Does nothing outside Object Mode, where it would interrupt an edit."""
    layer = context.view_layer
    layer.update()
    if context.mode == "OBJECT" and layer.objects.get(object.name) == object:
        for selected in list(layer.objects.selected):
            selected.select_set(False)
        object.select_set(True)
        layer.objects.active = object


def link(context: bpy.types.Context, object: bpy.types.Object) -> None:
    (context.collection if context.collection.is_editable else context.scene.collection).objects.link(object)


def look_through(context: bpy.types.Context, camera: bpy.types.Object) -> None:
    """In the context's viewport, if there is one."""
    if context.area and context.area.type == "VIEW_3D":
        context.space_data.camera = camera
        context.space_data.region_3d.view_perspective = "CAMERA"


def viewports() -> list[bpy.types.Area]:
    """Of every window."""
    areas = (area for window in bpy.context.window_manager.windows for area in window.screen.areas)
    return [area for area in areas if area.type == "VIEW_3D"]


def put_away(object: bpy.types.Object) -> None:
    """Closes its eye in the Outliner, and takes it out of renders."""
    object.hide_render = True
    for scene in object.users_scene:
        for layer in scene.view_layers:
            if layer.objects.get(object.name) == object:
                object.hide_set(True, view_layer=layer)


def with_uid(session_uid: int) -> bpy.types.Object | None:
    """Unlike a name or a reference, a session_uid outlives renaming and undo."""
    return next((object for object in bpy.data.objects if object.session_uid == session_uid), None)


def absolute(path: str) -> Path:
    """A path from a property, which may start with // or ~."""
    return Path(bpy.path.abspath(path)).expanduser().absolute()


def file_of(picture: bpy.types.Image | bpy.types.MovieClip) -> Path:
    """A linked one's path is relative to its own .blend."""
    return absolute(bpy.path.abspath(picture.filepath, library=picture.library))
