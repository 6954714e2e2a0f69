"""Splats in the frames of Blender's own engines."""

import gc
import signal

import bpy
import numpy as np
import pytest

from splatsmith.addon.blender.render import complaints, reflections
from splatsmith.addon.blender.render.painter import GpuPainter
from splatsmith.tests.blender import shots
from splatsmith.tests.blender.shots import BLUE, GREEN, RED, add_floor, add_ramp, add_splats, film, set_stage, shoot
from splatsmith.tests.splats.scenes import balls

pytestmark = [pytest.mark.usefixtures("addon"), shots.ONE_COMPOSITOR]
only_on_5_3 = pytest.mark.skipif(not reflections.AVAILABLE, reason="needs Blender 5.3")


@pytest.fixture
def scene():
    add_floor(), add_ramp()
    return set_stage("CYCLES")


def assert_shows(picture, buried=RED, emerged=GREEN):
    assert picture[16, [18, 30], :3] == pytest.approx(np.array([buried, emerged]), abs=0.03)


def inventory():
    scene = bpy.context.scene
    return (
        [(each.name, each.users) for each in (*bpy.data.scenes, *bpy.data.node_groups)],
        [(each.name, each.visible_camera, len(each.modifiers), list(each.keys())) for each in bpy.data.objects],
        [sorted((link.from_node.name, link.to_node.name) for link in tree.links) for tree in bpy.data.node_groups],
        [len(tree.nodes) for tree in bpy.data.node_groups],
        [effect.enable_for_render for effect in getattr(scene, "compositor_effects", ())],
        (scene.compositing_node_group, scene.render.use_compositing, scene.render.compositor_device),
    )


def add_inversion(scene, source="CompositorNodeRLayers"):
    tree, source, output = shots.add_compositor(scene, source)
    invert = tree.nodes.new("CompositorNodeInvert")
    tree.links.new(source.outputs[0], invert.inputs["Color"])
    tree.links.new(invert.outputs[0], output.inputs[0])
    return source


def test_splats_and_meshes_hide_each_other_and_the_file_is_left_as_it_was(scene, tmp_path):
    before = inventory()
    assert_shows(shoot(tmp_path))
    assert inventory() == before


def test_eevee(scene, tmp_path):
    scene.render.engine = "BLENDER_EEVEE"
    assert_shows(shoot(tmp_path))


def test_an_animation_follows_meshes_and_cuts(scene, tmp_path):
    ramp = scene.objects["Plane"]
    for frame, height in (1, 0), (2, 1), (3, 1):
        ramp.location.z = height
        ramp.keyframe_insert("location", frame=frame)
    scene.timeline_markers.new("Wide", frame=1).camera = scene.camera
    scene.timeline_markers.new("Cut", frame=3).camera = other = shots.link(scene.camera.copy())
    other.location.y = 1.5
    first, second, third = film(tmp_path, 1, 3)
    assert_shows(first)
    assert_shows(second, buried=GREEN)
    assert_shows(third, emerged=RED)


@pytest.mark.parametrize("source", ["CompositorNodeRLayers", pytest.param("NodeGroupInput", marks=only_on_5_3)])
def test_the_users_compositing_acts_on_splats_too(scene, tmp_path, source):
    add_inversion(scene, source)
    before = inventory()
    assert np.array_equal(shoot(tmp_path)[16, [18, 30], :3] > 0.5, [1 - RED, 1 - GREEN])
    assert inventory() == before


def test_compositing_that_is_switched_off_stays_off(scene, tmp_path):
    add_inversion(scene)
    scene.render.use_compositing = False
    before = inventory()
    assert_shows(shoot(tmp_path))
    assert inventory() == before


def test_depth_is_that_of_the_nearer(scene, tmp_path):
    buried, emerged = shots.depth_of(tmp_path)[16, [18, 34]]
    assert buried == pytest.approx(4, abs=0.05)
    assert 3.6 < emerged < 3.8


def test_a_view_layer_shows_only_its_own_splats(scene, tmp_path):
    extra = bpy.data.collections.new("Extra")
    scene.collection.children.link(extra)
    extra.objects.link(cover := add_splats(balls([(0, 0, 2)] * 3, [BLUE] * 3, size=2)))
    scene.collection.objects.unlink(cover)
    scene.view_layers.new("Second").layer_collection.children["Extra"].exclude = True
    tree, source, output = shots.add_compositor(scene)
    tree.links.new(source.outputs[0], output.inputs[0])
    assert_shows(shoot(tmp_path), BLUE, BLUE)
    source.layer = "Second"
    assert_shows(shoot(tmp_path))


def test_splats_that_only_an_instance_brings_in(scene, tmp_path):
    floor, library = scene.objects["Splats"], bpy.data.collections.new("Library")
    library.objects.link(floor)
    scene.collection.objects.unlink(floor)
    instance = shots.link(bpy.data.objects.new("Instance", None))
    instance.instance_type, instance.instance_collection = "COLLECTION", library
    assert_shows(shoot(tmp_path))


def test_render_single_layer_shows_the_active_layers_splats_on_every_frame(scene, tmp_path, capfd):
    floor = scene.objects["Splats"]
    for frame, height in (1, 0), (2, 1):
        floor.location.z = height
        floor.keyframe_insert("location", frame=frame)
    bpy.context.window.view_layer = layer = scene.view_layers.new("Second")
    scene.render.use_single_layer, layer.use = True, False
    first, second = film(tmp_path, 1, 2)
    assert_shows(first)
    assert_shows(second, emerged=RED)
    assert not layer.use
    assert "Error" not in capfd.readouterr().err


def test_the_engine_that_drew_the_splats_is_freed(scene, tmp_path):
    """Blender gives the window its GPU context back only then, and crashes without it."""
    shoot(tmp_path)
    gc.collect()
    assert not [each for each in gc.get_objects() if type(each) is GpuPainter]


def test_a_frame_without_its_splats_says_so(scene, tmp_path, capfd):
    shoot(tmp_path)
    assert "Error" not in capfd.readouterr().err
    shoot(tmp_path, layer="ViewLayer")
    assert "Scene: this frame has no splats" in capfd.readouterr().err

    scene.camera.data.type = "PANO"
    assert_shows(shoot(tmp_path), RED + BLUE, RED + BLUE)
    assert "Camera: only perspective and orthographic" in capfd.readouterr().err


def test_a_frame_without_its_splats_interrupts_only_a_command_lines_render(scene, tmp_path, monkeypatch, request):
    """The bpy module has no -a, so a handler after ours makes the render pass for one."""
    interrupts = []
    previous = signal.signal(signal.SIGINT, lambda *_: interrupts.append(True))
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    scene.camera.data.type = "PANO"
    shoot(tmp_path)
    assert not interrupts
    bpy.app.handlers.render_init.append(lambda *_: monkeypatch.setattr(complaints, "interrupting", True))
    shoot(tmp_path)
    assert len(interrupts) == 1


def test_a_scene_strip(scene, tmp_path):
    edit = bpy.data.scenes.new("Edit")
    edit.sequence_editor_create().strips.new_scene("Shot", scene, 1, 1)
    edit.render.resolution_x, edit.render.resolution_y, edit.render.filepath = 48, 32, str(tmp_path / "edit.png")
    edit.view_settings.view_transform = "Standard"
    bpy.ops.render.render(write_still=True, scene="Edit")
    assert_shows(shots.read(tmp_path / "edit.png"))
    assert len(bpy.data.scenes) == 2


@only_on_5_3
def test_cycles_reflects_splats(tmp_path):
    scene = set_stage("CYCLES")
    add_floor(BLUE).location.z = 5  # behind the camera
    bpy.ops.mesh.primitive_plane_add()
    bpy.context.object.data.materials.append(mirror := bpy.data.materials.new("Mirror"))
    inputs = mirror.node_tree.nodes["Principled BSDF"].inputs
    inputs["Metallic"].default_value, inputs["Roughness"].default_value = 1, 0
    assert shoot(tmp_path)[16, 24, 2] > 0.7
    scene.splatsmith_render.reflections = False
    assert shoot(tmp_path)[16, 24, 2] < 0.01


@only_on_5_3
@pytest.mark.parametrize("renderer", ["SPLATSMITH", "BLENDER"])
def test_no_splat_is_drawn_twice(tmp_path, renderer):
    scene = set_stage("CYCLES")
    scene.render.film_transparent, scene.cycles.samples = True, 32
    add_splats(balls([(0, 0, 0)], [RED], size=1, opacity=0.4)).data.splatsmith_renderer = renderer
    add_splats(balls([(2, 1, 0)], [RED], size=0.1))
    assert shoot(tmp_path)[14:18, 22:26, 3].mean() == pytest.approx(0.4, abs=0.06)
