from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from mathutils import Vector

from splatsmith.addon.blender import pointcloud, schema
from splatsmith.addon.blender.splat_files import SPLATSMITH_OT_export_splats
from splatsmith.addon.formats.any_format import read_splats, write_splats
from splatsmith.addon.formats.ply import read_ply, write_ply, write_points
from splatsmith.addon.formats.table import FORMATS
from splatsmith.addon.splats import Splats
from splatsmith.addon.splats.subsets import subset
from splatsmith.addon.splats.transform import joined, standing, transformed
from splatsmith.tests.blender.marks import needs_blenders_splats
from splatsmith.tests.formats.comparing import assert_alike, covariances, matched
from splatsmith.tests.splats.scenes import random_splats

pytestmark = pytest.mark.usefixtures("addon")

SPLATS = random_splats(30, 2)
USUAL_SUFFIXES = [each.suffixes[0] for each in FORMATS]


@pytest.fixture
def ply(tmp_path):
    random = np.random.default_rng(0)
    arrays = [random.random((40, *shape), np.float32) for shape in [(3,), (3,), (4,), (), (16, 3)]]
    write_ply(tmp_path / "Blüte 1.ply", Splats(*arrays, origin=np.array([5e5 + 0.123, 5e6, 7]), antialiased=True))
    return tmp_path / "Blüte 1.ply"


def test_import_then_export_gives_the_same_splats(ply, tmp_path):
    bpy.ops.splatsmith.import_splats(filepath=str(ply))
    assert bpy.context.object.name == "Blüte 1"
    assert schema.is_splat(bpy.context.object)
    assert bpy.context.object.display_type == "BOUNDS"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.splatsmith.export_splats(filepath="//again.ply")
    before, after = read_splats(ply), read_splats(tmp_path / "again.ply")
    np.testing.assert_array_equal(after.positions + after.origin, before.positions + before.origin)
    for name, value in vars(after).items():
        assert value == pytest.approx(getattr(before, name), abs=1e-6), name


def test_a_file_that_says_which_way_is_up_stands_upright_and_keeps_saying_so(ply, tmp_path):
    up, again = np.array([0.48, -0.8, 0.36]), tmp_path / "again.ply"
    write_ply(ply, replace(read_ply(ply), up=up))
    bpy.ops.splatsmith.import_splats(filepath=str(ply))
    np.testing.assert_allclose(bpy.context.object.matrix_world @ Vector(up), (0, 0, 1), atol=1e-6)
    bpy.ops.splatsmith.export_splats(filepath=str(again))
    np.testing.assert_array_equal(read_ply(again).positions, read_ply(ply).positions)
    np.testing.assert_allclose(read_ply(again).up, up)

    bpy.ops.object.transform_apply()
    bpy.context.view_layer.update()
    bpy.ops.splatsmith.export_splats(filepath=str(again))
    assert_alike(read_ply(again), read_ply(ply))
    bpy.ops.splatsmith.export_splats(filepath=str(again), as_placed=False)
    np.testing.assert_allclose(read_ply(again).up, (0, 0, 1), atol=1e-6)

    bpy.ops.splatsmith.export_splats(filepath=str(again), up="-Y")
    assert read_ply(again).up is None
    np.testing.assert_allclose(-read_ply(again).positions[:, 1], read_ply(ply).positions @ up, atol=1e-6)


@pytest.mark.parametrize("comment", [b"up 0 0 0", b"up 1e999 0 0", b"up is down"])
def test_an_up_that_is_no_direction_is_ignored(comment, ply):
    ply.write_bytes(ply.read_bytes().replace(b"element", b"comment " + comment + b"\nelement", 1))
    bpy.ops.splatsmith.import_splats(filepath=str(ply))
    np.testing.assert_allclose(bpy.context.object.matrix_world @ Vector((0, -1, 0)), (0, 0, 1), atol=1e-6)


@pytest.mark.parametrize("up", ["-Y", "Y", "Z", "-Z", "X", "-X"])
def test_the_chosen_axis_points_up(up, ply):
    bpy.ops.splatsmith.import_splats(filepath=str(ply), **({} if up == "-Y" else {"up": up}))
    axis = Vector([(-1 if "-" in up else 1) * (name in up) for name in "XYZ"])
    np.testing.assert_allclose(bpy.context.object.matrix_world @ axis, (0, 0, 1), atol=1e-6)


def test_a_splat_exported_as_placed_comes_back_in_the_same_place(ply, tmp_path):
    bpy.ops.splatsmith.import_splats(filepath=str(ply))
    first = bpy.context.object
    first.location, first.scale = (1, 2, 3), (2, 2, 2)
    bpy.ops.splatsmith.export_splats(filepath=str(tmp_path / "placed.ply"))
    bpy.ops.splatsmith.import_splats(filepath=str(tmp_path / "placed.ply"))
    before, after = (
        [each.matrix_world @ point.co for point in each.data.points] for each in (first, bpy.context.object)
    )
    np.testing.assert_allclose(after, before, atol=1e-5)
    np.testing.assert_allclose(read_ply(tmp_path / "placed.ply").scales, 2 * read_ply(ply).scales, rtol=1e-4)


def test_a_bad_file_among_dropped_ones_is_named_and_the_rest_arrive(ply, tmp_path):
    write_points(tmp_path / "scan.ply", np.zeros((3, 3)), np.zeros((3, 3), np.uint8))
    with pytest.raises(RuntimeError, match=r"scan\.ply: is a plain point cloud"):
        bpy.ops.splatsmith.import_splats(directory=str(tmp_path), files=[{"name": "scan.ply"}, {"name": ply.name}])
    assert bpy.data.objects.keys() == [ply.stem]


def test_export_refuses_another_kind_of_name(ply, tmp_path):
    bpy.ops.splatsmith.import_splats(filepath=str(ply))
    with pytest.raises(RuntimeError, match=r"must end in \.ply"):
        bpy.ops.splatsmith.export_splats(filepath=str(tmp_path / "scene.blend"))
    assert not (tmp_path / "scene.blend").exists()


def added(splats=SPLATS, **pose):
    object = pointcloud.to_object(splats, "Splat")
    bpy.context.collection.objects.link(object)
    object.select_set(True)
    for name, value in pose.items():
        setattr(object, name, value)
    return object


def in_world(object):
    bpy.context.view_layer.update()
    return transformed(pointcloud.from_pointcloud(object.data), np.array(object.matrix_world, np.float64))


@pytest.fixture
def exported(tmp_path):
    def exported(suffix=".ply", **options):
        """Stood up as an import would."""
        bpy.ops.splatsmith.export_splats(filepath=str(tmp_path / f"out{suffix}"), **options)
        splats = read_splats(tmp_path / f"out{suffix}")
        return transformed(splats, standing(splats.up))

    return exported


@pytest.mark.parametrize("suffix", USUAL_SUFFIXES)
@pytest.mark.parametrize("up", ["AUTO", "Z", "-X"])
def test_every_format_comes_back_with_the_same_coordinates(tmp_path, suffix, up):
    first, second = tmp_path / f"a.b{suffix}", tmp_path / f"again{suffix}"
    write_splats(first, replace(SPLATS, origin=np.array([5e5, 5e6, 7])))
    bpy.ops.splatsmith.import_splats(filepath=str(first), up=up)
    assert bpy.context.object.name == "a.b"
    bpy.ops.splatsmith.export_splats(filepath=str(second))
    before, after = read_splats(first), read_splats(second)
    assert (after.origin == before.origin).all()
    error = 1e-3 if suffix in (".sog", ".compressed.ply") else 0
    assert np.abs(matched(after, before).positions - before.positions).max() <= error


@pytest.mark.parametrize("suffix", USUAL_SUFFIXES)
def test_another_format_gets_what_is_seen_in_its_own_axes(tmp_path, exported, suffix):
    source = tmp_path / ("in.usdc" if suffix == ".ply" else "in.ply")
    write_splats(source, SPLATS)
    bpy.ops.splatsmith.import_splats(filepath=str(source), up="X")
    bpy.context.object.location, bpy.context.object.rotation_euler.z = (1, 2, 3), 1
    seen = in_world(bpy.context.object)
    assert matched(exported(suffix), seen).positions == pytest.approx(seen.positions, abs=2e-3)
    assert read_splats(tmp_path / f"out{suffix}").up.tolist() == [
        0,
        1 if suffix in (".spz", ".glb", ".usdc") else -1,
        0,
    ]


def test_all_selected_splats_make_one_file(exported):
    parent = added(location=(1, 2, 3), rotation_euler=(1, 2, 3), scale=(-2, 1, 0.5))
    child = added(random_splats(5, 0, seed=1), parent=parent, location=(0, 5, 0))
    added(location=(9, 9, 9)).select_set(False)
    seen = joined([in_world(parent), in_world(child)])
    assert_alike(matched(exported(), seen), seen)


def test_own_coordinates_ignore_the_placement(tmp_path):
    bpy.context.view_layer.objects.active = added(location=(1, 2, 3), rotation_euler=(1, 2, 3), scale=(3, 2, 1))
    bpy.ops.splatsmith.export_splats(filepath=str(tmp_path / "own.glb"), as_placed=False)
    assert_alike(read_splats(tmp_path / "own.glb"), SPLATS)


def test_a_hidden_active_splat_is_exported_and_flaws_are_left_out(exported):
    object = bpy.context.view_layer.objects.active = added(location=(1, 2, 3))
    object.data.attributes["scale"].data[0].vector = (np.nan,) * 3
    seen = subset(in_world(object), slice(1, None))
    object.hide_set(True)
    assert_alike(exported(), seen)


def test_a_live_crop_is_exported_and_deletes_nothing(exported):
    object = bpy.context.view_layer.objects.active = added()
    box = bpy.data.objects.new("Box", None)
    box.location, box.scale = (2, 0, 0), (2, 2, 2)
    bpy.ops.splatsmith.crop(shape=box.name)
    assert_alike(exported(), subset(SPLATS, SPLATS.positions[:, 0] > 0))
    assert len(object.data.points) == len(SPLATS)
    box.location.x = 50
    with pytest.raises(RuntimeError, match="no splats to write"):
        exported()


def test_instances_from_nodes_and_collections_are_exported(exported):
    source = added(replace(SPLATS, antialiased=True))
    bpy.ops.mesh.primitive_plane_add(size=20)
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in "INPUT", "OUTPUT":
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput", "GeometryNodeObjectInfo", "GeometryNodeInstanceOnPoints", "NodeGroupOutput"
    plane, info, scatter, output = map(tree.nodes.new, kinds)
    info.inputs["Object"].default_value = source
    tree.links.new(plane.outputs[0], scatter.inputs["Points"])
    tree.links.new(info.outputs["Geometry"], scatter.inputs["Instance"])
    tree.links.new(scatter.outputs[0], output.inputs[0])
    bpy.context.object.modifiers.new("Scatter", "NODES").node_group = tree

    def copies(*places):
        return joined([replace(SPLATS, origin=np.array(place, float)) for place in places])

    seen = copies(*((x, y, 0) for x in (-10, 10) for y in (-10, 10)))
    assert_alike(matched(exported(), seen), seen)

    collection = bpy.data.collections.new("Kept")
    collection.objects.link(source)
    bpy.ops.object.collection_instance_add(collection="Kept", location=(0, 0, 4))
    assert_alike(found := exported(), copies((0, 0, 4)))
    assert found.antialiased


@needs_blenders_splats
@pytest.mark.parametrize("suffix", [".ply", ".spz", ".glb", ".usdc"])
def test_blenders_importers_see_what_ours_sees_and_their_splats_are_exported(tmp_path, exported, suffix):
    added(random_splats(30, 3), location=(1, 2, 3), rotation_euler=(1, 2, 3))
    ours = exported(suffix)
    bpy.data.objects.remove(bpy.data.objects["Splat"])
    importers = {
        ".ply": partial(bpy.ops.wm.ply_import, forward_axis="Z", up_axis="NEGATIVE_Y"),
        ".spz": bpy.ops.wm.spz_import,
        ".glb": bpy.ops.import_scene.gltf,
        ".usdc": bpy.ops.wm.usd_import,
    }
    importers[suffix](filepath=str(tmp_path / f"out{suffix}"))
    [object] = filter(schema.is_splat, bpy.data.objects)
    assert object.data.type == "GAUSSIAN_SPLAT"
    theirs = in_world(object)
    assert covariances(theirs) == pytest.approx(covariances(ours), abs=1e-6)  # it may name the axes in another order
    assert_alike(replace(theirs, scales=ours.scales, rotations=ours.rotations), ours)
    assert_alike(exported(), theirs)


def test_the_file_browsers_name_and_format_follow_each_other():
    browser = SimpleNamespace(filepath="/a.b/scene", suffix=".ply", _suffix_shown="")
    for change, expected in [
        ({}, ("/a.b/scene.ply", ".ply")),
        ({"suffix": ".compressed.ply"}, ("/a.b/scene.compressed.ply", ".compressed.ply")),
        ({"suffix": ".sog"}, ("/a.b/scene.sog", ".sog")),
        ({"filepath": "/a.b/v1.2.SPZ"}, ("/a.b/v1.2.SPZ", ".spz")),
        ({"filepath": "/a.b/v1.2"}, ("/a.b/v1.2.spz", ".spz")),
    ]:
        vars(browser).update(change)
        SPLATSMITH_OT_export_splats.check(browser, bpy.context)
        assert (browser.filepath, browser.suffix) == expected
