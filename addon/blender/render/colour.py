"""From the sRGB values that splats blend in to the linear light that Blender renders in, and back to the screen."""

import bpy
import numpy as np
from mathutils import Color

from ...splats import Floats
from ...splats.colour import linear_from_srgb
from ..drawing import Pixels


def show_photo_colours(scene: bpy.types.Scene) -> str | None:
    """Leaves Blender's default view transform, which would tone-map photos again. Returns what to tell the user."""
    view = scene.view_settings
    if view.view_transform != "AgX" or view.look != "None" or not scene.is_editable:
        return None
    try:
        view.view_transform = "Standard"
    except TypeError:  # a studio's own OpenColorIO configuration
        return None
    return "View Transform is now Standard, so that splats render in their photos' colors"


def on_world(pixels: Pixels, world: bpy.types.World | None) -> Floats:
    """Opaque RGBA. The world's colour is blended in sRGB, as training blends a background."""
    backdrop = np.array(_world_colour(world).from_scene_linear_to_srgb(), np.float32)
    colour = linear_from_srgb(pixels.colour + (1 - pixels.alpha[..., None]) * backdrop)
    return _in_working_space(colour, np.ones_like(pixels.alpha))


def on_nothing(pixels: Pixels) -> Floats:
    """Premultiplied RGBA. Saved as a PNG and laid over anything in sRGB, it blends as in training."""
    alpha = pixels.alpha[..., None]
    return _in_working_space(linear_from_srgb(pixels.colour / np.maximum(alpha, 1e-6)) * alpha, pixels.alpha)


def on_anything(pixels: Pixels) -> Floats:
    """Premultiplied RGBA that, laid over black or white in linear light, blends as in training."""
    colour = pixels.colour
    on_black, on_white = linear_from_srgb(colour), linear_from_srgb(colour + (1 - pixels.alpha[..., None]))
    return _in_working_space(on_black, (1 - (on_white - on_black).mean(axis=2)).clip(0, 1))


def _in_working_space(colour: Floats, alpha: Floats) -> Floats:
    primaries = np.array([Color(axis).from_rec709_linear_to_scene_linear() for axis in np.eye(3)], np.float32)
    return np.dstack([colour @ primaries, alpha])


def _world_colour(world: bpy.types.World | None) -> Color:
    """That of a plain Background node, or else the one that the viewport shows."""
    if world is None:
        return Color()
    output = world.node_tree and world.node_tree.get_output_node("ALL")
    for link in output.inputs["Surface"].links if output else ():
        node = link.from_node
        if node.type == "BACKGROUND" and not any(socket.is_linked for socket in node.inputs):
            return Color(node.inputs["Color"].default_value[:3]) * node.inputs["Strength"].default_value
    return world.color
