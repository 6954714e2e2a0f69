import bpy
import numpy as np
import pytest
from PIL import Image

from splatsmith.addon.blender.captures import tree
from splatsmith.addon.capture import read_capture

pytestmark = pytest.mark.usefixtures("addon")

CENTRE, COLOUR = np.array([3.0, -2.0, 1.0]), (200, 120, 40)


@pytest.fixture
def ball():
    """A glowing ball inside a room, in a scene whose output settings would all spoil a capture."""
    bpy.ops.mesh.primitive_cube_add(size=30)
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=4, location=CENTRE)
    material = bpy.data.materials.new("Glow")
    glow = material.node_tree.nodes.new("ShaderNodeEmission")
    glow.inputs["Color"].default_value = *(((np.array(COLOUR) / 255 + 0.055) / 1.055) ** 2.4), 1
    material.node_tree.links.new(glow.outputs[0], material.node_tree.get_output_node("ALL").inputs["Surface"])
    bpy.context.object.data.materials.append(material)
    scene = bpy.context.scene
    scene.view_settings.view_transform = "Standard"
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 2, False
    scene.render.resolution_percentage, scene.render.pixel_aspect_x = 25, 2
    scene.render.use_border, scene.render.border_max_x = True, 0.3
    scene.render.image_settings.media_type = "VIDEO"


def everything():
    scene = bpy.context.scene
    return (
        [getattr(bpy.data, kind).keys() for kind in ("scenes", "objects", "cameras", "node_groups")],
        [(object.visible_camera, object.hide_render) for object in scene.objects],
        (scene.camera, scene.render.resolution_x, scene.render.film_transparent, scene.view_layers[0].use_pass_z),
    )


def test_photos_seeds_and_cameras_agree_with_the_scene(ball, tmp_path):
    before = everything()
    bpy.ops.splatsmith.capture_scene(filepath=str(tmp_path / "ball"), photos=5, size=64, then_import=False)
    assert everything() == before
    assert [path.name for path in tmp_path.iterdir()] == ["ball"]

    capture = read_capture(tmp_path / "ball")
    assert len(capture.views) == 5
    assert len(capture.seed_positions) > 300
    assert np.percentile(np.abs(np.linalg.norm(capture.seed_positions - CENTRE, axis=1) - 1), 95) < 0.03
    np.testing.assert_allclose(np.median(capture.seed_colours, axis=0), COLOUR, atol=1)
    for view in capture.views:
        photo = np.array(Image.open(view.photo))
        np.testing.assert_allclose(photo[32, 32], (*COLOUR, 255), atol=1)
        assert not photo[[0, -1], :, 3].any()
        assert 0.55 < photo[..., 3].mean() / 255 < 0.75


def test_the_cameras_arrive_around_the_object_and_see_its_surroundings(ball, tmp_path):
    bpy.ops.splatsmith.capture_scene(filepath=str(tmp_path), photos=4, size=16, surroundings=True)
    distances = [
        np.linalg.norm(CENTRE - camera.matrix_world.translation) for camera in tree.cameras_of(bpy.context.object)
    ]
    np.testing.assert_allclose(distances, [3.12] * 4, atol=0.05)
    assert bpy.context.scene.camera is None
    assert np.array(Image.open(tmp_path / "images/0000.png"))[..., 3].min() == 255


def test_a_folder_in_use_is_refused(ball, tmp_path):
    (tmp_path / "transforms.json").write_text("mine")
    with pytest.raises(RuntimeError, match="is not empty"):
        bpy.ops.splatsmith.capture_scene(filepath=str(tmp_path))
    assert (tmp_path / "transforms.json").read_text() == "mine"


def test_an_engine_that_would_give_empty_photos_is_refused(ball, tmp_path):
    bpy.context.scene.render.engine = "SPLATSMITH"
    with pytest.raises(RuntimeError, match="draws only splats"):
        bpy.ops.splatsmith.capture_scene(filepath=str(tmp_path))


def test_objects_without_a_shape_are_refused(tmp_path):
    bpy.ops.object.empty_add()
    with pytest.raises(RuntimeError, match="must have a shape"):
        bpy.ops.splatsmith.capture_scene(filepath=str(tmp_path))
