import bpy
import numpy as np
import pytest

from splatsmith.addon.blender import pointcloud, schema
from splatsmith.addon.errors import InputError
from splatsmith.tests.splats.scenes import random_splats

pytestmark = pytest.mark.usefixtures("addon")


def some_splats(count, degree):
    return random_splats(count, degree, origin=np.array([500_000.123456, 5_400_000.654321, 7.0]), antialiased=True)


@pytest.mark.parametrize(("count", "degree"), [(0, 1), (1, 0), (50, 3), (50, 4)])
def test_splats_survive_a_saved_file(count, degree, tmp_path):
    splats = some_splats(count, degree)
    object = bpy.data.objects.new("Splat", pointcloud.to_pointcloud(splats, "Splat"))
    bpy.context.collection.objects.link(object)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))

    object = bpy.data.objects["Splat"]
    assert schema.is_splat(object)
    for cloud in object.data, object.evaluated_get(bpy.context.evaluated_depsgraph_get()).data:
        for name, value in vars(pointcloud.from_pointcloud(cloud)).items():
            np.testing.assert_array_equal(value, getattr(splats, name), name)


def test_other_objects_are_not_splats():
    bpy.ops.object.pointcloud_random_add()
    assert not schema.is_splat(bpy.context.object)
    with pytest.raises(InputError, match="plain point cloud"):
        pointcloud.from_pointcloud(bpy.context.object.data)
    assert not schema.is_splat(bpy.data.objects.new("Empty", None))
    assert not schema.is_splat(None)


def test_a_newer_format_is_refused():
    cloud = pointcloud.to_pointcloud(some_splats(1, 0), "Splat")
    cloud[schema.VERSION] += 1
    with pytest.raises(InputError, match="newer"):
        pointcloud.from_pointcloud(cloud)
