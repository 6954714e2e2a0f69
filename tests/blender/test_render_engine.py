import os
import subprocess
import sys
from dataclasses import replace

import bpy
import gpu
import numpy as np
import pytest
from mathutils import Matrix

from splatsmith.addon.blender.drawing import Renderer, View
from splatsmith.addon.formats.ply import write_ply
from splatsmith.tests.blender import shots
from splatsmith.tests.blender.marks import needs_runtime
from splatsmith.tests.blender.offscreen import VIEW, layer, psnr, render
from splatsmith.tests.blender.shots import BLUE, CAMERA, RED, add_floor, add_ramp, add_splats, film, set_stage, shoot
from splatsmith.tests.splats.scenes import MAPS, balls, random_splats

pytestmark = [pytest.mark.usefixtures("addon"), shots.ONE_COMPOSITOR]
SPLATS = random_splats()
DOT = balls([(0, 0, 0)], [(1, 1, 1)], size=0.08)


def expected(*placed, camera=VIEW.camera):
    gpu.init()
    return render(Renderer(), *(layer(*each) for each in placed), view=View(camera, 0.1, 1000))


def spread(picture):
    """The centre and standard deviation of a picture's alpha, as x and y."""
    points, weights = np.indices(picture.shape[:2])[::-1].reshape(2, -1) + 0.5, picture[..., 3].ravel()
    centre = np.average(points, 1, weights)
    return centre, np.sqrt(np.average((points - centre[:, None]) ** 2, 1, weights))


def slide(object, path="location", **keys):
    """Keyframes x at a steady pace: at1=0 is 0 on frame 1."""
    bpy.context.preferences.edit.keyframe_new_interpolation_type = "LINEAR"
    for name, value in keys.items():
        getattr(object, path)[0] = value
        object.keyframe_insert(path, index=0, frame=int(name[2:]))
    for curve in object.animation_data.action.layers[0].strips[0].channelbags[0].fcurves:
        curve.extrapolation = "LINEAR"
        for key in curve.keyframe_points:
            key.interpolation = "LINEAR"


def drift(per_frame):
    """Geometry Nodes that move everything along x."""
    tree = bpy.data.node_groups.new("Drift", "GeometryNodeTree")
    for side in "INPUT", "OUTPUT":
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput", "GeometryNodeInputSceneTime", "ShaderNodeVectorMath", "GeometryNodeSetPosition"
    source, time, vector, move, output = map(tree.nodes.new, (*kinds, "NodeGroupOutput"))
    vector.operation, vector.inputs[1].default_value = "MULTIPLY", (per_frame, 0, 0)
    tree.links.new(source.outputs[0], move.inputs[0])
    tree.links.new(time.outputs["Frame"], vector.inputs[0])
    tree.links.new(vector.outputs[0], move.inputs["Offset"])
    tree.links.new(move.outputs[0], output.inputs[0])
    return tree


@pytest.mark.parametrize("method", ["gpu", pytest.param("kernels", marks=needs_runtime)])
def test_a_frame_is_the_viewports_picture(tmp_path, method):
    scene = set_stage(camera=VIEW.camera, method=method)
    flat = random_splats(degree=0, seed=1)
    add_splats(SPLATS).matrix_world = Matrix(MAPS["stretched"].tolist())
    add_splats(flat)
    wanted = expected((SPLATS, MAPS["stretched"]), (flat,))
    assert psnr(whole := shoot(tmp_path), np.dstack([wanted.colour, np.ones_like(wanted.alpha)])) > 50

    scene.render.use_border = scene.render.use_crop_to_border = True
    scene.render.border_min_x, scene.render.border_max_x = 0.21, 0.77
    scene.render.border_min_y, scene.render.border_max_y = 0.1, 0.6
    assert psnr(shoot(tmp_path), whole[64 - 38 : 64 - 6, 20:73]) > 50

    scene.render.use_border, scene.render.film_transparent = False, True
    picture = shoot(tmp_path)
    assert psnr(picture[..., :3] * picture[..., 3:], wanted.colour) > 40
    assert psnr(picture[..., 3], wanted.alpha) > 50

    # The edges of a mesh, and a far clip, through each method's own depth buffer.
    bpy.data.batch_remove([object for object in scene.objects if object.type == "POINTCLOUD"])
    set_stage(method=method)
    add_floor(), add_ramp()
    alpha = shoot(tmp_path)[..., 3]
    assert (alpha[16, 14:22] == 1).all()
    assert (alpha[16, 26:36] == 0).all()
    assert 0 < alpha[8, 30] < 1
    scene.camera.data.clip_end = 3.9
    assert not shoot(tmp_path)[..., 3].any()


def test_percentage_an_orthographic_camera_and_the_worlds_colour(tmp_path):
    camera = replace(VIEW.camera, focal=(20, 20), orthographic=True)
    scene = set_stage(camera=camera)
    scene.render.resolution_percentage = 50
    scene.world = bpy.data.worlds.new("World")
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = *BLUE, 1
    add_splats(SPLATS)
    wanted = expected((SPLATS,), camera=camera.resized(48, 32))
    assert psnr(shoot(tmp_path)[..., :3], wanted.colour + (1 - wanted.alpha[..., None]) * BLUE) > 50


def test_colours_are_the_photos_in_any_working_space(tmp_path):
    bpy.ops.wm.set_working_color_space(working_space="ACEScg")
    set_stage()
    add_floor((0.8, 0.3, 0.1))
    assert shoot(tmp_path)[16, 24, :3] == pytest.approx((0.8, 0.3, 0.1), abs=0.01)


def test_depth_reaches_the_compositor(tmp_path):
    set_stage()
    add_splats(balls([(0, 0, 1)], [RED]))
    depth = shots.depth_of(tmp_path)
    assert (depth[16, 24], depth[0, 0]) == pytest.approx((3, 8), abs=0.05)


def test_what_the_camera_does_not_see_neither_shows_nor_hides(tmp_path):
    set_stage()
    add_floor()
    add_ramp().visible_camera = False
    add_splats(balls([(0, 0, 1)], [BLUE])).visible_camera = False
    add_splats(balls([(0, 0, 1)], [BLUE])).hide_render = True
    bpy.ops.mesh.primitive_cube_add(size=5)
    bpy.context.object.data.materials.append(fog := bpy.data.materials.new("Fog"))
    nodes, links = fog.node_tree.nodes, fog.node_tree.links
    links.clear()
    links.new(nodes.new("ShaderNodeVolumeScatter").outputs[0], nodes["Material Output"].inputs["Volume"])
    assert np.abs(shoot(tmp_path)[..., :3] - RED).max() < 0.01


def test_each_frame_of_an_animation_renders_the_same_by_itself(tmp_path):
    scene = set_stage()
    scene.render.film_transparent = scene.render.use_motion_blur = True
    scene.render.motion_blur_shutter, scene.splatsmith_render.samples = 1, 12
    slide(add_splats(DOT), at1=-1, at3=1)
    scene.timeline_markers.new("Wide", frame=1).camera = scene.camera
    scene.timeline_markers.new("Cut", frame=3).camera = other = shots.link(scene.camera.copy())
    other.location.y = 1

    frames = film(tmp_path, 1, 3)
    centres, deviations = np.array([spread(frame) for frame in frames]).swapaxes(0, 1)
    assert centres == pytest.approx(np.array([(14, 16), (24, 16), (34, 26)]), abs=0.15)
    streak = np.sqrt(deviations[:, 0] ** 2 - deviations[:, 1] ** 2)
    assert streak == pytest.approx(10 / 12**0.5, rel=0.06)
    assert np.array_equal(film(tmp_path, 3, 3)[0], frames[2])


def test_splats_that_nodes_animate_are_followed(tmp_path):
    set_stage().render.film_transparent = True
    add_splats(DOT).modifiers.new("Drift", "NODES").node_group = drift(per_frame=1)
    assert [spread(frame)[0][0] for frame in film(tmp_path, 0, 2)] == pytest.approx([24, 34, 44], abs=0.1)


@pytest.mark.parametrize("camera", [CAMERA, replace(CAMERA, focal=(10, 10), orthographic=True)])
def test_depth_of_field_blurs_as_much_as_in_cycles(tmp_path, camera):
    scene = set_stage(camera=camera)
    scene.render.film_transparent = True
    dot, dof = add_splats(DOT), scene.camera.data.dof
    sharp = shoot(tmp_path)
    dof.use_dof, dof.aperture_fstop, dof.focus_object = True, 1 if camera.orthographic else 0.03, dot
    assert psnr(shoot(tmp_path), sharp) > 35

    def blur():
        """What defocus adds to the variance."""
        dof.focus_object, dof.focus_distance = None, 4
        _, focused = spread(shoot(tmp_path))
        dof.focus_distance = 2
        centre, blurred = spread(shoot(tmp_path))
        assert centre == pytest.approx((24, 16), abs=0.3)
        return np.sqrt(np.mean(blurred**2 - focused**2))

    ours = blur()
    bpy.data.objects.remove(dot)
    bpy.ops.mesh.primitive_circle_add(radius=0.2, fill_type="NGON")
    scene.render.engine, scene.cycles.samples, scene.cycles.use_adaptive_sampling = "CYCLES", 64, False
    assert 2 < ours == pytest.approx(blur(), rel=0.1)


def test_a_panorama_is_refused_and_no_frame_is_saved(tmp_path):
    set_stage().camera.data.type = "PANO"
    add_floor()
    with pytest.raises(RuntimeError, match="Camera: only perspective and orthographic"):
        shoot(tmp_path)
    assert not list(tmp_path.iterdir())


def test_importing_changes_only_the_default_view_transform(tmp_path, capfd):
    write_ply(tmp_path / "dot.ply", DOT)
    view = bpy.context.scene.view_settings
    bpy.ops.splatsmith.import_splats(filepath=str(tmp_path / "dot.ply"))
    assert view.view_transform == "Standard"
    assert "View Transform is now Standard" in capfd.readouterr().out
    view.view_transform = "Filmic"
    bpy.ops.splatsmith.import_splats(filepath=str(tmp_path / "dot.ply"))
    assert view.view_transform == "Filmic"


@needs_runtime
@pytest.mark.skipif(sys.platform != "linux", reason="hides Linux's drivers")
def test_the_kernels_render_on_a_machine_without_a_gpu(tmp_path):
    scene = set_stage("CYCLES", method="kernels")
    scene.render.compositor_device, scene.render.filepath = "GPU", str(tmp_path / "still.png")
    add_floor(), add_ramp()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    script = (
        "import bpy, sys, splatsmith; splatsmith.register(); bpy.ops.wm.open_mainfile(filepath=sys.argv[1]);"
        "bpy.ops.render.render(write_still=True); splatsmith.unregister()"
    )
    no_drivers = {**os.environ, "__EGL_VENDOR_LIBRARY_FILENAMES": "/none", "VK_ICD_FILENAMES": "/none"}
    subprocess.run([sys.executable, "-c", script, tmp_path / "shot.blend"], env=no_drivers, check=True)
    assert shots.read(tmp_path / "still.png")[16, [18, 30], :3] == pytest.approx(np.eye(3)[:2], abs=0.02)


def test_later_renders_of_one_process_are_like_the_first(tmp_path):
    """On OpenGL with a driver that gives new textures the names of deleted ones, as Mesa does on request."""
    set_stage().frame_end = 3
    add_splats(SPLATS).modifiers.new("Same", "NODES").node_group = drift(per_frame=0)  # uploaded again in each frame
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    script = """
import bpy, sys, splatsmith
splatsmith.register()
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
for take in range(3):
    bpy.context.scene.render.filepath = f"//take{take}-"
    bpy.ops.render.render(animation=True)
splatsmith.unregister()
"""
    driver = {**os.environ, "VK_ICD_FILENAMES": "/none", "force_gl_names_reuse": "true"}
    command = [sys.executable, "-c", script, tmp_path / "shot.blend"]
    assert b"NumPy will sort" not in subprocess.run(command, env=driver, check=True, capture_output=True).stderr
    first, *later = map(shots.read, tmp_path.glob("take*.png"))
    assert [np.array_equal(first, each) for each in later] == [True] * 8
