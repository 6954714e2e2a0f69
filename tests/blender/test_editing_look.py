"""Whatever rearranges splats, ours or Blender's, keeps their look."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from splatsmith.addon.blender import attributes, editing
from splatsmith.addon.blender.editing import watcher
from splatsmith.addon.blender.pointcloud import from_pointcloud
from splatsmith.addon.blender.schema import drawn_by_blender
from splatsmith.addon.formats.ply import write_ply
from splatsmith.addon.splats.subsets import subset
from splatsmith.addon.splats.transform import transformed
from splatsmith.tests.blender.editing import AS_CLICKED, add, edit, picture
from splatsmith.tests.blender.marks import needs_blenders_splats
from splatsmith.tests.blender.offscreen import layer, psnr, render
from splatsmith.tests.splats.scenes import MAPS, affine, random_splats

SPLATS = random_splats(100, size=0.12)
HALF = SPLATS.positions[:, 0] > 0
SAME = 50  # dB

pytestmark = pytest.mark.usefixtures("addon")


@pytest.fixture(params=["ours", "Blender's"])
def ops(request):
    ours, native = bpy.ops.splatsmith, bpy.ops.object
    if request.param == "ours":
        return {"apply": ours.apply_transform, "join": ours.join, "separate": ours.separate}
    return {"apply": native.transform_apply, "join": native.join, "separate": bpy.ops.pointcloud.separate}


def keeps_the_look(renderer, operator, **properties):
    """Also after undo and redo."""
    before = picture(renderer)
    bpy.ops.ed.undo_push()
    assert operator(*AS_CLICKED, **properties) == {"FINISHED"}
    scores = [psnr(picture(renderer), before)]
    for step in bpy.ops.ed.undo, bpy.ops.ed.redo:
        step()
        scores.append(psnr(picture(renderer), before))
    return before.any() and min(scores) > SAME


@pytest.mark.parametrize(
    ("name", "parts"),
    [("turned", {}), ("mirrored", {}), ("stretched", {}), ("stretched", {"location": False, "rotation": False})],
)
def test_apply_transform(renderer, ops, name, parts):
    add(SPLATS, MAPS[name])
    assert keeps_the_look(renderer, ops["apply"], **parts)
    assert bpy.context.object.scale[:] == (1, 1, 1)


def test_apply_transform_across_flat_splats(renderer, ops):
    add(replace(SPLATS, positions=SPLATS.positions * np.float32([1, 1, 0]))).scale.z = -3
    assert keeps_the_look(renderer, ops["apply"])


def test_apply_transform_on_linked_duplicates(renderer, ops):
    add(add(SPLATS, MAPS["turned"] @ MAPS["turned"]).data, MAPS["scaled"])
    assert keeps_the_look(renderer, ops["apply"])


@pytest.mark.parametrize("is_ours", [True, False])
def test_apply_transform_leaves_an_unselected_duplicate_alone(renderer, is_ours):
    add(SPLATS, MAPS["turned"]).select_set(False)
    add(bpy.context.object.data, MAPS["mirrored"])
    if is_ours:
        assert keeps_the_look(renderer, bpy.ops.splatsmith.apply_transform)
    else:
        assert keeps_the_look(renderer, bpy.ops.object.transform_apply, isolate_users=True)


def test_apply_transform_with_a_crop_and_a_parent(renderer, ops):
    object = add(SPLATS, MAPS["turned"])
    bpy.ops.object.empty_add(rotation=(1, 0, 0), scale=(1, 1, 1))
    object.parent = bpy.context.object
    bpy.context.view_layer.objects.active = object
    bpy.ops.splatsmith.crop()
    bpy.data.objects["Crop Box"].scale *= 0.6
    bpy.ops.object.select_all(action="DESELECT")
    object.select_set(True)
    assert keeps_the_look(renderer, ops["apply"])


def test_apply_transform_on_another_frame(renderer):
    object = add(SPLATS)
    for frame in 1, 2:
        object.rotation_euler.x = frame
        object.keyframe_insert("rotation_euler", frame=frame)
    bpy.context.view_layer.update()
    bpy.context.scene.frame_set(2)
    bpy.ops.object.transform_apply()
    turned = transformed(SPLATS, np.array(Matrix.Rotation(2, 4, "X")))
    assert from_pointcloud(object.data).harmonics == pytest.approx(turned.harmonics, abs=1e-5)


def test_apply_transform_on_splats_older_than_the_add_on(renderer):
    editing.unregister()
    add(SPLATS, MAPS["mirrored"]).select_set(False)
    bpy.context.view_layer.update()
    editing.register()
    bpy.ops.object.select_all(action="SELECT")
    assert keeps_the_look(renderer, bpy.ops.object.transform_apply)


def test_set_origin(renderer):
    add(SPLATS, MAPS["stretched"])
    bpy.context.scene.cursor.location = 1, 2, 3
    assert keeps_the_look(renderer, bpy.ops.object.origin_set, type="ORIGIN_CURSOR")


def test_join_of_other_degrees_places_and_origins(renderer, ops):
    far = add(random_splats(50, seed=1, origin=np.array([5e5, 5e6, 0])), MAPS["stretched"])
    add(random_splats(50, degree=0, seed=2), MAPS["mirrored"])
    add(far.data, affine(turn=(2, 0, 1, 1)))
    add(random_splats(40, degree=1, seed=3), MAPS["scaled"]).data["note"] = "kept"
    assert keeps_the_look(renderer, ops["join"])
    (object,) = bpy.context.scene.objects
    splats = from_pointcloud(object.data)
    assert (len(splats), splats.sh_degree, object.data["note"]) == (190, 3, "kept")


def test_our_join_leaves_a_linked_duplicate_alone(renderer):
    add(SPLATS, MAPS["turned"]).select_set(False)
    cloud = bpy.context.object.data
    add(random_splats(50, seed=1), MAPS["mirrored"])
    add(cloud)
    assert keeps_the_look(renderer, bpy.ops.splatsmith.join)


def test_our_join_leaves_the_same_object_in_another_scene_alone():
    other = add(SPLATS, MAPS["mirrored"])
    bpy.data.scenes.new("Other").collection.objects.link(other)
    add(SPLATS)
    bpy.ops.splatsmith.join()
    assert np.array_equal(from_pointcloud(other.data).harmonics, SPLATS.harmonics)


def test_our_join_does_not_drop_a_crop():
    cropped = add(SPLATS)
    bpy.ops.splatsmith.crop()
    cropped.select_set(True)
    add(SPLATS)
    with pytest.raises(RuntimeError, match="apply or remove its crops"):
        bpy.ops.splatsmith.join()


def test_separate_keeps_the_filter_and_the_origin(renderer, ops):
    splats = random_splats(100, size=0.02, antialiased=True, origin=np.array([5e5, 0, 0]))
    object = add(splats, MAPS["turned"])
    before = picture(renderer)
    edit(object, HALF)
    ops["separate"]()
    bpy.ops.object.mode_set(mode="OBJECT")
    assert psnr(picture(renderer), before) > SAME
    piece = from_pointcloud(bpy.data.objects["Splats.001"].data)
    assert (len(piece), piece.origin[0]) == (HALF.sum(), 5e5)


EDITS = {
    "turn": ("rotate", {"value": 1, "orient_axis": "X", "orient_matrix": Matrix.Identity(3)}),
    "stretch": ("resize", {"value": (0.5, 1.3, 1)}),
    "mirror": ("resize", {"value": (-1, 1, 1)}),
}


def affine_between(old, new):
    matrix = np.eye(4)
    matrix[:3] = np.linalg.lstsq(np.column_stack([old, np.ones(len(old))]), new)[0].T
    return matrix


@pytest.mark.parametrize("name", EDITS)
def test_a_transform_in_edit_mode_takes_shapes_and_colours_along(renderer, name):
    def look():
        return render(renderer, layer(from_pointcloud(bpy.context.object.data))).colour

    object = add(SPLATS)
    bpy.ops.ed.undo_push()
    edit(object, HALF)
    before = look()
    getattr(bpy.ops.transform, EDITS[name][0])(*AS_CLICKED, **EDITS[name][1])
    matrix = affine_between(SPLATS.positions[HALF], attributes.read(object.data, "position")[HALF])
    after = render(renderer, layer(subset(SPLATS, HALF), matrix), layer(subset(SPLATS, ~HALF))).colour
    assert psnr(before, after) < 30
    for step, expected in (lambda: None, after), (bpy.ops.ed.undo, before), (bpy.ops.ed.redo, after):
        step()
        assert psnr(look(), expected) > SAME


@pytest.mark.parametrize("count", [2, 3])
def test_a_few_splats_grow_as_many_do(count):
    object = add(SPLATS)
    edit(object, np.arange(len(SPLATS)) < count)
    bpy.ops.transform.resize(value=(2, 2, 2))
    splats = from_pointcloud(object.data)
    assert splats.scales[:count] == pytest.approx(2 * SPLATS.scales[:count], rel=1e-4)
    assert splats.harmonics == pytest.approx(SPLATS.harmonics, abs=1e-4)


def test_shapes_wait_for_the_end_of_a_drag(monkeypatch):
    object = add(SPLATS)
    edit(object, HALF)
    with monkeypatch.context() as patch:  # without a window there are no modal operators
        patch.setattr(watcher, "_is_dragging", lambda: True)
        for _ in range(2):
            bpy.ops.transform.resize(value=(2, 2, 2))
        assert (from_pointcloud(object.data).scales == SPLATS.scales).all()
    watcher._after_drag()
    bpy.context.view_layer.update()
    assert from_pointcloud(object.data).scales[HALF] == pytest.approx(4 * SPLATS.scales[HALF], rel=1e-4)


def test_moving_an_object_or_a_scripts_positions_changes_no_shapes():
    object = add(SPLATS)
    for change in lambda: setattr(object, "scale", (2, 1, 3)), lambda: setattr(object, "scale", (1, 1, 1)):
        change()
        object.data.update_tag()
        bpy.context.view_layer.update()
    attributes.write(object.data, "position", 2 * SPLATS.positions)
    bpy.context.view_layer.update()
    assert (from_pointcloud(object.data).scales == SPLATS.scales).all()


@needs_blenders_splats
@pytest.mark.parametrize("into_blenders", [True, False])
def test_a_join_keeps_the_active_objects_renderer(renderer, ops, tmp_path, into_blenders):
    write_ply(tmp_path / "scene.ply", SPLATS)
    bpy.ops.wm.ply_import(filepath=str(tmp_path / "scene.ply"))
    blenders, ours = bpy.context.object, add(random_splats(50, seed=1), MAPS["mirrored"])
    bpy.context.view_layer.objects.active = blenders if into_blenders else ours
    assert keeps_the_look(renderer, ops["join"])
    cloud = bpy.context.object.data
    assert drawn_by_blender(cloud) == into_blenders
    assert "radius" not in cloud.attributes if into_blenders else not attributes.read(cloud, "radius").any()
