"""A scene's twin shares its objects and renders them with our engine, for the scene's compositor to lay on top."""

import bpy

from ..schema import drawn_by_blender, holds_splats
from . import loans

ENGINE = "SPLATSMITH"
TEMPORARY = "splatsmith_temporary"  # a custom property of the scenes, node trees and nodes that a render adds
# From 5.3 on, a scene has a stack of compositing trees, and the first gets the render as its input.
HAS_EFFECTS = "compositor_effects" in bpy.types.Scene.bl_rna.properties

awaited: set[int] = set()  # the session_uid of each scene whose twin Blender has yet to render


def is_twin(scene: bpy.types.Scene) -> bool:
    return TEMPORARY in scene


def of(scene: bpy.types.Scene) -> bpy.types.Scene | None:
    return next((each for each in bpy.data.scenes if each.get(TEMPORARY) == str(scene.session_uid)), None)


def note_rendered(scene: bpy.types.Scene) -> None:
    if is_twin(scene):
        awaited.discard(int(scene[TEMPORARY]))


def needs_twin(scene: bpy.types.Scene) -> bool:
    """Whether its own engine would leave splats out."""
    if scene.render.engine == ENGINE:
        return False
    clouds = {cloud for cloud in bpy.data.pointclouds if holds_splats(cloud) and not drawn_by_blender(cloud)}
    if not clouds:
        return False
    # Instances and node trees can bring splats in from anywhere, so follow every reference to them upwards.
    users, reached, frontier = bpy.data.user_map(), set(), clouds
    while frontier:
        reached |= frontier
        frontier = {user for each in frontier if not _is_hidden(each) for user in users.get(each, ())} - reached
    return scene in reached


def _is_hidden(datablock: bpy.types.ID) -> bool:
    """Whether it is an object that no frame shows, by itself or through another."""
    if not (isinstance(datablock, bpy.types.Object) and datablock.hide_render and not datablock.animation_data):
        return False
    users = bpy.data.user_map(subset=[datablock])[datablock]
    return all(isinstance(user, bpy.types.Scene | bpy.types.Collection) for user in users)


def make(scene: bpy.types.Scene, layers: set[str]) -> bpy.types.Scene:
    """A linked copy, unlike a background set, also has the scene's view layers, markers and animation."""
    twin = scene.copy()
    twin.name = f".{scene.name} Splats"  # the dot keeps it out of menus
    twin[TEMPORARY] = str(scene.session_uid)
    twin.pop(loans.LOANS, None)
    twin.sequence_editor_clear()
    if HAS_EFFECTS:
        twin.compositor_effects.clear()
    else:
        twin.compositing_node_group = None
    twin.render.engine = ENGINE
    twin.render.use_freestyle = twin.render.use_single_layer = twin.render.use_stamp = False
    for layer in twin.view_layers:
        layer.use = layer.use and layer.name in layers
        layer.use_pass_z, layer.use_grease_pencil = True, False
    if any(layer.use for layer in twin.view_layers):
        awaited.add(scene.session_uid)
    return twin


def remove_all() -> None:
    awaited.clear()
    for twin in [scene for scene in bpy.data.scenes if is_twin(scene)]:
        remove_scene(twin)


def remove_scene(scene: bpy.types.Scene) -> None:
    """With its render engine and all that this holds, which Blender would keep.

    Freeing an engine that drew on the GPU is also what gives the window its GPU context back after a blocking render.
    Without one, the next redraw crashes.
    """
    scene.render.use_persistent_data = False  # this frees the engine, even if it was off already
    bpy.data.scenes.remove(scene)
    # That leaves every view layer out of date, which crashes a render that is just starting. Reading one updates it.
    for other in bpy.data.scenes:
        for layer in other.view_layers:
            _ = layer.objects.active
