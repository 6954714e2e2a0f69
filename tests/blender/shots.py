"""Small scenes, rendered through Blender's own pipeline and read back from the files it writes."""

import bpy
import numpy as np
import pytest
from PIL import Image

from splatsmith.addon.blender import cameras
from splatsmith.addon.blender.pointcloud import to_pointcloud
from splatsmith.addon.blender.render.colour import show_photo_colours
from splatsmith.addon.splats import Camera
from splatsmith.tests.blender.offscreen import FROM_ABOVE
from splatsmith.tests.splats.scenes import balls

CAMERA = Camera(48, 32, (40, 40), (24, 16), FROM_ABOVE)  # ten pixels to a unit on the floor
RED, GREEN, BLUE = np.eye(3)
# The property that both 5.2 and 5.3 have.
ONE_COMPOSITOR = pytest.mark.filterwarnings("ignore:.Scene.compositing_node_group")


def link(object):
    bpy.context.scene.collection.objects.link(object)
    return object


def add_splats(splats):
    return link(bpy.data.objects.new("Splats", to_pointcloud(splats, "Splats")))


def add_floor(colour=RED):
    """Opaque splats that fill the picture, at z = 0."""
    grid = [(x, y, 0) for x in np.arange(-3, 3.1, 0.25) for y in np.arange(-2.5, 2.6, 0.25)]
    return add_splats(balls(grid, [colour] * len(grid), size=0.25))


def add_ramp():
    """A glowing green strip along x, under the floor on the left of the picture and over it on the right."""
    bpy.ops.mesh.primitive_plane_add(rotation=(0, -0.3, 0))
    ramp = bpy.context.object
    ramp.scale = 1.5, 0.7, 1
    ramp.data.materials.append(material := bpy.data.materials.new("Glow"))
    inputs = material.node_tree.nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value, inputs["Specular IOR Level"].default_value = (0, 0, 0, 1), 0
    inputs["Emission Color"].default_value, inputs["Emission Strength"].default_value = (*GREEN, 1), 1
    return ramp


def set_stage(engine="SPLATSMITH", camera=CAMERA, method="gpu"):
    scene = bpy.context.scene
    scene.camera = link(cameras.to_blender(camera, "Camera"))
    cameras.set_frame(scene.render, camera.width, camera.height, camera.focal[0] / camera.focal[1])
    scene.render.engine, scene.render.dither_intensity, scene.render.compositor_device = engine, 0, "CPU"
    scene.cycles.samples, scene.cycles.use_denoising, scene.eevee.taa_render_samples = 4, False, 1
    scene.splatsmith_render.method, scene.splatsmith_render.device = method, "cpu"
    show_photo_colours(scene)
    return scene


def read(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("RGBA")) / 255


def shoot(folder, **options):
    """RGBA, as saved."""
    bpy.context.scene.render.filepath = str(folder / "still.png")
    bpy.ops.render.render(write_still=True, **options)
    return read(folder / "still.png")


def film(folder, first, last):
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end, scene.render.filepath = first, last, str(folder / "frame#")
    bpy.ops.render.render(animation=True)
    return [read(folder / f"frame{frame}.png") for frame in range(first, last + 1)]


def add_compositor(scene, source="CompositorNodeRLayers"):
    """Returns its tree, and the nodes where the render comes in and the picture goes out."""
    tree = scene.compositing_node_group = bpy.data.node_groups.new("Mine", "CompositorNodeTree")
    for side in "INPUT", "OUTPUT":
        tree.interface.new_socket("Image", in_out=side, socket_type="NodeSocketColor")
    return tree, tree.nodes.new(source), tree.nodes.new("NodeGroupOutput")


def depth_of(folder, most=8):
    """The depth pass as the compositor gets it, to 8 bits of the sRGB curve."""
    scene = bpy.context.scene
    scene.view_layers[0].use_pass_z = True
    tree, source, output = add_compositor(scene)
    divide = tree.nodes.new("ShaderNodeMath")
    divide.operation, divide.inputs[1].default_value = "DIVIDE", most
    tree.links.new(source.outputs["Depth"], divide.inputs[0])
    tree.links.new(divide.outputs[0], output.inputs[0])
    return most * ((shoot(folder)[..., 0] + 0.055) / 1.055) ** 2.4
