from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils import Vector

from splatsmith.addon.blender import pointcloud
from splatsmith.addon.formats.ply import read_ply, write_ply, write_points
from splatsmith.addon.splats import Splats

pytestmark = pytest.mark.usefixtures("addon")


@pytest.fixture
def ply(tmp_path):
    random = np.random.default_rng(0)
    arrays = [random.random((40, *shape), np.float32) for shape in [(3,), (3,), (4,), (), (16, 3)]]
    write_ply(tmp_path / "Blüte 1.ply", Splats(*arrays, origin=np.array([5e5 + 0.123, 5e6, 7]), antialiased=True))
    return tmp_path / "Blüte 1.ply"


def test_import_then_export_gives_the_same_splats(ply, tmp_path):
    bpy.ops.splatsmith.import_splats(filepath=str(ply))
    assert bpy.context.object.name == "Blüte 1"
    assert pointcloud.is_splat(bpy.context.object)
    assert bpy.context.object.display_type == "BOUNDS"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.splatsmith.export_splats(filepath="//again.ply")
    before, after = read_ply(ply), read_ply(tmp_path / "again.ply")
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
    bpy.ops.splatsmith.export_splats(filepath=str(again))
    np.testing.assert_allclose(read_ply(again).up, (0, 0, 1), atol=1e-6)

    bpy.context.object.rotation_euler.x = 1
    bpy.ops.splatsmith.export_splats(filepath=str(again), as_placed=True)
    np.testing.assert_array_equal(read_ply(again).up, (0, -1, 0))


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
    bpy.ops.splatsmith.import_splats(filepath=str(ply), up="X")
    first = bpy.context.object
    first.location, first.scale = (1, 2, 3), (2, 2, 2)
    bpy.ops.splatsmith.export_splats(filepath=str(tmp_path / "placed.ply"), as_placed=True)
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
