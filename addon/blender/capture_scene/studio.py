"""A throwaway copy of the user's scene, set up to take photos."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np

from ...errors import InputError
from ...splats import Camera, Floats
from .. import cameras
from ..captures import framing
from ..render import compositing, twins
from ..schema import is_splat

NAME = "Splatsmith Capture"
FAR = 1e5  # the far clip, in distances to the subject


@dataclass(frozen=True)
class Studio:
    scene: bpy.types.Scene
    scratch: Path

    def shoot(self, camera: Camera, photo: Path, distance: float) -> tuple[Floats, Floats]:
        """Renders a PNG. Returns its RGBA values (h, w, 4), and depths (h, w) that are infinite where nothing is."""
        render = self.scene.render
        cameras.set_frame(render, camera.width, camera.height, 1)
        object = self.scene.camera = cameras.to_blender(camera, NAME)
        try:
            object.data.clip_start, object.data.clip_end = distance / 100, distance * FAR
            self.scene.collection.objects.link(object)
            if "FINISHED" not in bpy.ops.render.render(scene=self.scene.name, write_still=True):
                raise InputError(f"{photo.name}: the render was cancelled")
        finally:
            bpy.data.cameras.remove(object.data)
        colours = _pixels(self.scratch / "photo.png")
        depths = _pixels(self.scratch / "depth.exr")[..., 0]
        shutil.move(self.scratch / "photo.png", photo)
        return colours, np.where(depths < 0.99 * distance * FAR, depths, np.inf)


@contextmanager
def studio(context: bpy.types.Context, shown: set[bpy.types.Object] | None) -> Iterator[Studio]:
    """With `shown`, the camera sees those objects alone, against transparency. The others still light them."""
    with ExitStack() as undo:
        scratch = Path(undo.enter_context(tempfile.TemporaryDirectory()))
        scene = context.scene.copy()
        undo.callback(twins.remove_scene, scene)
        for layer in scene.view_layers:
            layer.use = layer.use_pass_z = layer.name == context.view_layer.name
        _set_up_photos(scene, scratch)
        undo.callback(bpy.data.node_groups.remove, _set_up_depths(scene, context.view_layer.name, scratch))
        if shown is not None:
            scene.render.film_transparent = True
            for object in set(scene.objects) - shown:
                # Workbench knows nothing of rays, and neither do splats. They light no other object.
                has_rays = scene.render.engine != "BLENDER_WORKBENCH" and not is_splat(object)
                switch, off = ("visible_camera", False) if has_rays else ("hide_render", True)
                undo.callback(setattr, object, switch, getattr(object, switch))
                setattr(object, switch, off)
        yield Studio(scene, scratch)


def _set_up_photos(scene: bpy.types.Scene, scratch: Path) -> None:
    """Keeps the engine and the view transform, which are the scene's look, and drops what a splat cannot hold."""
    scene.timeline_markers.clear()  # they can switch cameras
    scene.pop(framing.LOAN, None)  # or our first camera would bring back an earlier resolution
    scene.display_settings.display_device = "sRGB"
    render = scene.render
    render.resolution_percentage = 100
    render.dither_intensity = 0
    render.use_border = render.use_motion_blur = render.use_multiview = render.use_single_layer = False
    render.use_sequencer = render.use_stamp = render.use_freestyle = False
    render.use_persistent_data = render.use_file_extension = True
    if hasattr(render, "save_output"):
        render.save_output = True
    render.filepath = str(scratch / "photo.png")
    output = render.image_settings
    output.media_type, output.file_format = "IMAGE", "PNG"
    output.color_mode, output.color_depth, output.color_management = "RGBA", "8", "FOLLOW_SCENE"


def _set_up_depths(scene: bpy.types.Scene, layer: str, scratch: Path) -> bpy.types.NodeTree:
    """Replaces the compositing by nodes that save the depth pass, which Python cannot otherwise read."""
    passes = compositing.new_plain_tree(NAME, scene, layer)
    tree = passes.id_data
    if twins.HAS_EFFECTS:
        scene.compositor_effects.clear()
        scene.compositor_effects.new(NAME).node_group = tree
    else:
        scene.compositing_node_group = tree
    scene.render.use_compositing, scene.render.compositor_device = True, "CPU"

    if "Depth" not in passes.outputs:
        bpy.data.node_groups.remove(tree)
        raise InputError(f"The render engine {scene.render.engine} gives no depth pass. Use Cycles or EEVEE")
    file = tree.nodes.new("CompositorNodeOutputFile")
    file.directory, file.file_name = str(scratch), ""
    file.format.media_type, file.format.file_format, file.format.color_depth = "IMAGE", "OPEN_EXR", "32"
    file.file_output_items.new("FLOAT", "depth")
    tree.links.new(passes.outputs["Depth"], file.inputs[0])
    return tree


def _pixels(path: Path) -> Floats:
    """A file's values as stored (h, w, 4), top row first."""
    image = bpy.data.images.load(str(path))
    try:
        image.colorspace_settings.is_data = True
        values = np.empty((image.size[1], image.size[0], 4), np.float32)
        image.pixels.foreach_get(values.ravel())
        return values[::-1]
    finally:
        bpy.data.images.remove(image)
