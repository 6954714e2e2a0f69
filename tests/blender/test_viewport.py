from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from splatsmith.addon.blender.drawing import Gatherer, Renderer, sorting, upload
from splatsmith.addon.blender.pointcloud import to_pointcloud
from splatsmith.addon.blender.viewport import kept
from splatsmith.addon.blender.viewport.picking import splat_at
from splatsmith.addon.blender.viewport.previews import hide_preview, show_preview
from splatsmith.addon.errors import InputError
from splatsmith.addon.formats.ply import write_ply
from splatsmith.tests.blender.marks import needs_blenders_splats
from splatsmith.tests.blender.offscreen import HEIGHT, MIDDLE, VIEW, in_viewport, layer, psnr, render, viewport_picture
from splatsmith.tests.splats.scenes import MAPS, affine, balls, random_splats

RED, GREEN, BLUE = np.eye(3)
SPLATS = random_splats()

pytestmark = pytest.mark.usefixtures("stage")


@pytest.fixture(scope="module")
def expected(renderer):
    return lambda *layers: render(renderer, *layers).colour


@pytest.fixture
def stage(addon, expected):
    with in_viewport():
        bpy.context.space_data.overlay.show_outline_selected = False


def add(data, matrix=None, collection=None):
    if hasattr(data, "harmonics"):
        data = to_pointcloud(data, "Splats")
    object = bpy.data.objects.new("Splats", data)
    (collection or bpy.context.scene.collection).objects.link(object)
    if matrix is not None:
        object.matrix_world = Matrix(matrix.tolist())
    return object


def activate(*objects):
    bpy.context.view_layer.objects.active = objects[0]
    for object in objects:
        object.select_set(True)


def shifted(*shift):
    return affine(turn=(1, 0, 0, 0), shift=shift)


def node_modifier(object, kind):
    """Passes the object's geometry through one new node."""
    tree = bpy.data.node_groups.new(kind, "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    first, node, last = (tree.nodes.new(name) for name in ("NodeGroupInput", kind, "NodeGroupOutput"))
    tree.links.new(first.outputs[0], node.inputs[0])
    tree.links.new(node.outputs[0], last.inputs[0])
    object.modifiers.new(kind, "NODES").node_group = tree
    return node


def gathered(gatherer):
    return [placed.splats for placed in gatherer.gather(bpy.context.evaluated_depsgraph_get()).placed]


def test_nothing_is_made_on_the_gpu_without_splats():
    assert not viewport_picture().any()
    assert not kept.canvases


def test_the_look_follows_an_object_and_its_parent(expected):
    object = add(SPLATS)
    assert psnr(viewport_picture(), expected(layer(SPLATS))) > 45
    object.parent = add(None, MAPS["mirrored"])
    object.matrix_basis = Matrix(MAPS["stretched"].tolist())
    assert psnr(viewport_picture(), expected(layer(SPLATS, MAPS["mirrored"] @ MAPS["stretched"]))) > 45


def test_the_background_is_blended_in_srgb_too():
    add(balls([(0, 0, 0)], [(0.3, 0.3, 0.3)], size=2, opacity=0.5))
    assert viewport_picture(background=1)[MIDDLE] == pytest.approx([0.65] * 3, abs=0.005)
    assert viewport_picture(background=0)[MIDDLE] == pytest.approx([0.15] * 3, abs=0.005)


@pytest.mark.parametrize("as_instance", [True, False])
def test_duplicates_and_instances_share_one_upload_and_one_order(expected, as_instance):
    places = [shifted(x / 4, 0, x / 10) for x in range(-2, 3)]
    original = add(SPLATS, places[0])
    add(original.data, places[1])

    collection = bpy.data.collections.new("Instanced")
    collection.objects.link(original)
    empty = add(None, places[2] @ np.linalg.inv(places[0]))
    empty.instance_type, empty.instance_collection = "COLLECTION", collection

    mesh = bpy.data.meshes.new("Places")
    mesh.from_pydata([place[:3, 3] for place in places[3:]], [], [])
    node = node_modifier(add(mesh), "GeometryNodeInstanceOnPoints")
    info = node.id_data.nodes.new("GeometryNodeObjectInfo")
    info.inputs["Object"].default_value = original
    info.inputs["As Instance"].default_value = as_instance
    node.id_data.links.new(info.outputs["Geometry"], node.inputs["Instance"])

    assert psnr(viewport_picture(), expected(layer(SPLATS, *places))) > 45
    assert len(set(gathered(Gatherer()))) == (1 if as_instance else 2)  # otherwise the node makes a copy


def test_modifiers_and_keyframes_act(expected):
    splats = random_splats(size=0.02, antialiased=True)
    offset = node_modifier(add(splats), "GeometryNodeSetPosition").inputs["Offset"]
    for frame in (1, 2, 3):
        offset.default_value = (frame / 4, 0, 0)
        offset.keyframe_insert("default_value", frame=frame)
    for frame in (1, 2, 3):
        bpy.context.scene.frame_set(frame)
        assert psnr(viewport_picture(), expected(layer(splats, shifted(frame / 4, 0, 0)))) > 45


def test_only_changed_data_is_uploaded_again():
    first, second, gatherer = add(SPLATS), add(SPLATS), Gatherer()
    before = gathered(gatherer)
    first.location.x = 1
    bpy.context.scene.frame_set(5)
    bpy.ops.mesh.primitive_cube_add()
    assert gathered(gatherer) == before
    second.data.attributes["scale"].data[0].vector = (1, 1, 1)
    assert [new is old for new, old in zip(gathered(gatherer), before, strict=True)] == [True, False]


def test_work_is_done_only_for_what_changed(monkeypatch):
    calls = []
    for owner, name in ((Renderer, "draw"), (sorting.DeviceSorter, "sort")):
        method = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args, method=method: calls.append(method.__name__) or method(*args))

    def work(view=VIEW):
        calls.clear()
        viewport_picture(view)
        return calls

    object = add(SPLATS)
    bpy.ops.mesh.primitive_cube_add()
    work()
    assert work() == []
    bpy.context.object.location.x = 1
    assert work() == ["draw"]
    object.location.x = 1
    assert work() == ["draw", "sort"]
    assert work(replace(VIEW, camera=VIEW.camera.resized(48, 32))) == ["draw", "sort"]


def test_hiding_and_local_view():
    red, blue = add(balls([(0, 0, 1)], [RED])), add(balls([(0, 0, 0)], [BLUE]))
    assert viewport_picture()[MIDDLE].argmax() == 0
    red.hide_set(True)
    assert viewport_picture()[MIDDLE].argmax() == 2
    red.hide_set(False)
    activate(blue)
    with in_viewport():
        bpy.ops.view3d.localview(frame_selected=False)
    assert viewport_picture()[MIDDLE].argmax() == 2
    bpy.data.objects.remove(blue)
    assert not viewport_picture().any()


@pytest.mark.parametrize("other_meshes", [0, 70])
def test_a_mesh_hides_just_the_splats_behind_it(expected, other_meshes):
    near, far = (balls([(0, 0, z)], [colour], size=2, opacity=0.5) for z, colour in ((0.6, RED), (0.4, BLUE)))
    add(near), add(far)
    bpy.ops.mesh.primitive_plane_add(size=1, location=(0.5, 0.5, 0.5))
    for _ in range(other_meshes):
        add(bpy.context.object.data, shifted(50, 0, 0))
    picture = viewport_picture()
    assert psnr(picture[7:30, 49:70], expected(layer(near))[7:30, 49:70]) > 45
    assert psnr(picture[35:], expected(layer(near), layer(far))[35:]) > 45


@pytest.mark.parametrize("beside_a_mesh", [False, True])
def test_wires_in_front_show_but_the_floor_grid_does_not(beside_a_mesh):
    add(balls([(0, 0, -1)], [GREEN], size=3))
    if beside_a_mesh:
        bpy.ops.mesh.primitive_plane_add(size=20, location=(0, 0, -3))
    grid_line, wire = [(-5, 0.1, 0), (5, 0.1, 0)], [(-5, 0.1, 1), (5, 0.1, 1)]
    assert viewport_picture(lines=grid_line)[:, 45, 1].min() > 0.8
    assert viewport_picture(lines=wire)[:, 45, 1].min() == 0


def test_splats_show_through_meshes_in_xray():
    add(balls([(0, 0, 0)], [GREEN]))
    bpy.ops.mesh.primitive_cube_add()
    assert viewport_picture()[MIDDLE][1] == 0
    with in_viewport():
        bpy.context.space_data.shading.show_xray = True
    assert 0.5 < viewport_picture()[MIDDLE][1] < 0.9


def test_a_preview_is_sorted_with_the_scene_and_leaves_no_data(expected):
    live = random_splats(seed=1)
    show_preview("run", live, MAPS["scaled"])
    assert psnr(viewport_picture(), expected(layer(live, MAPS["scaled"]))) > 45
    assert not bpy.data.pointclouds
    add(SPLATS)
    assert psnr(viewport_picture(), expected(layer(SPLATS), layer(live, MAPS["scaled"]))) > 45
    hide_preview("run")
    assert psnr(viewport_picture(), expected(layer(SPLATS))) > 45


def test_the_display_setting():
    object = add(balls([(0, 0, 0)], [RED]))
    assert viewport_picture().any(axis=2).sum() > 100
    object.splatsmith_display = "POINTS"
    assert 0 < viewport_picture().any(axis=2).sum() < 20


def test_a_selected_object_gets_brackets():
    object = add(SPLATS)
    with in_viewport():
        bpy.context.space_data.overlay.show_outline_selected = True
    plain = viewport_picture()
    activate(object)
    assert 20 < (viewport_picture() != plain).any(axis=2).sum() < 1000


def test_selection_shows_in_edit_mode_only():
    object = add(balls([(0, 0, 0), (1, 0, 0)], [BLUE, BLUE], size=0.1))
    object.data.attributes.new(".selection", "BOOLEAN", "POINT").data[0].value = True
    activate(object)
    bpy.ops.object.mode_set(mode="EDIT")
    assert viewport_picture()[34, [45, 70], 0] == pytest.approx([0.6, 0], abs=0.05)
    bpy.ops.pointcloud.select_all(action="INVERT")
    assert viewport_picture()[34, [45, 70], 0] == pytest.approx([0, 0.6], abs=0.05)
    bpy.ops.object.mode_set(mode="OBJECT")
    assert viewport_picture()[..., 0].max() < 0.01


def test_a_click_finds_the_nearest_selectable_object():
    far, near = add(balls([(0, 0, 0)], [RED], size=0.5)), add(balls([(0, 0.6, 1)], [BLUE], size=0.1))
    viewport_picture()
    (canvas,) = kept.canvases.values()
    assert splat_at(canvas, 45, HEIGHT - 34) == (far, pytest.approx(4, abs=0.01))
    assert splat_at(canvas, 45, HEIGHT - 13)[0] == near
    assert splat_at(canvas, 2, 2)[0] is None
    far.hide_select = True
    assert splat_at(canvas, 45, HEIGHT - 34)[0] is None


def test_undo_save_and_reopen(expected, tmp_path):
    add(SPLATS)
    bpy.ops.ed.undo_push()
    bpy.data.pointclouds[0].attributes["scale"].data[0].vector = (5, 5, 5)
    bpy.ops.ed.undo_push()
    assert psnr(viewport_picture(), expected(layer(SPLATS))) < 35
    bpy.ops.ed.undo()
    assert psnr(viewport_picture(), expected(layer(SPLATS))) > 45
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    assert psnr(viewport_picture(), expected(layer(SPLATS))) > 45


def test_splats_without_a_radius_get_no_spheres_when_opened(tmp_path):
    attributes = add(SPLATS).data.attributes
    attributes.remove(attributes["radius"])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    assert {item.value for item in bpy.data.pointclouds[0].attributes["radius"].data} == {0}


@needs_blenders_splats
def test_blenders_own_import_is_drawn_by_one_renderer_at_a_time(expected, tmp_path):
    write_ply(tmp_path / "scene.ply", SPLATS)
    bpy.ops.wm.ply_import(filepath=str(tmp_path / "scene.ply"))
    cloud = bpy.context.object.data
    assert cloud.splatsmith_renderer == "BLENDER"
    assert not viewport_picture().any()
    assert len(gathered(Gatherer(everything=True))) == 1

    cloud.splatsmith_renderer = "SPLATSMITH"
    assert (cloud.type, {item.value for item in cloud.attributes["radius"].data}) == ("POINTS", {0})
    assert bpy.context.object.display_type == "BOUNDS"
    assert psnr(viewport_picture(), expected(layer(SPLATS))) > 45
    cloud.splatsmith_renderer = "BLENDER"
    assert (cloud.type, bpy.context.object.display_type) == ("GAUSSIAN_SPLAT", "TEXTURED")
    assert not viewport_picture().any()


def test_drawing_goes_on_after_undoing_anything(expected):
    add(SPLATS)
    bpy.ops.ed.undo_push()
    for change in (lambda: None, lambda: bpy.data.texts.new("Note"), lambda: add(SPLATS, MAPS["scaled"])):
        change()
        bpy.ops.ed.undo_push()
        viewport_picture()
        bpy.ops.ed.undo()
        assert psnr(viewport_picture(), expected(layer(SPLATS))) > 45


def test_splats_that_the_card_cannot_hold_are_refused_once(monkeypatch):
    object, tries = add(SPLATS), []
    gatherer = Gatherer(upload=lambda *content: tries.append(None) or upload.UploadedSplats(*content))
    with monkeypatch.context() as patches:
        patches.setattr(upload, "SPLATS_PER_ROW", 100_000)  # wider than any texture
        for _ in range(2):
            with pytest.raises(InputError, match="no room"):
                gathered(gatherer)
    assert len(tries) == 1
    object.data.update_tag()
    assert len(gathered(gatherer)) == 1
