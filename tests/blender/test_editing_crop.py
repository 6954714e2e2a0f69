import bpy
import numpy as np
import pytest
from mathutils import Matrix

from splatsmith.addon.blender.editing import crops
from splatsmith.tests.blender import shots
from splatsmith.tests.blender.editing import AS_CLICKED, add, moved, shown
from splatsmith.tests.splats.scenes import MAPS, affine, random_splats

SPLATS = random_splats(500, degree=1)
PLACE = affine((0.5, -0.9, 0.7), turn=(4, 1, 0, 2))

pytestmark = pytest.mark.usefixtures("addon")


def add_shape(kind, matrix=PLACE):
    """Of unit half-width, and selected."""
    if kind == "cube":
        bpy.ops.mesh.primitive_cube_add()
    elif kind == "ball":
        bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=4)
    else:
        bpy.ops.object.empty_add(type=kind)
    bpy.context.object.matrix_world = Matrix(matrix.tolist())
    return bpy.context.object


def within(object, shape, is_round=False, size=1):
    bpy.context.view_layer.update()
    points = moved(SPLATS.positions, shape.matrix_world.inverted() @ object.matrix_world)
    return np.linalg.norm(points, axis=1, ord=2 if is_round else np.inf) < size


def shows(object, mask):
    assert 0 < mask.sum() < len(mask)
    return np.array_equal(shown(object).harmonics, SPLATS.harmonics[mask])


@pytest.mark.parametrize("invert", [False, True])
@pytest.mark.parametrize("kind", ["CUBE", "SPHERE", "cube", "ball"])
def test_a_crop_hides_and_deletes_nothing(kind, invert):
    object, shape = add(SPLATS, MAPS["scaled"]), add_shape(kind)
    object.select_set(True)
    bpy.ops.splatsmith.crop(invert=invert)
    inner, outer = (within(object, shape, kind in {"SPHERE", "ball"}, size) for size in (0.99, 1))  # a mesh has facets
    kept = np.isin(SPLATS.opacities, shown(object).opacities)
    assert shows(object, np.where(inner == outer, inner != invert, kept))
    assert len(object.data.points) == len(SPLATS)


def test_a_mesh_crops_by_its_faces_whichever_way_they_point():
    object, shape = add(SPLATS), add_shape("cube")
    inside = within(object, shape)
    bpy.ops.object.transform_apply()
    bpy.context.view_layer.objects.active = object
    bpy.ops.splatsmith.crop(shape=shape.name)
    assert shows(object, inside)
    shape.data.flip_normals()
    shape.data.update()
    assert shows(object, inside)


def test_a_crop_follows_how_its_empty_is_drawn():
    shape, other, object = add_shape("CUBE"), add_shape("CUBE", MAPS["turned"]), add(SPLATS)
    bpy.ops.splatsmith.crop(shape=shape.name)
    shape.empty_display_size = 1.3
    assert shows(object, within(object, shape, size=1.3))
    shape.empty_display_type = "SPHERE"
    assert shows(object, within(object, shape, is_round=True, size=1.3))
    object.modifiers[0].name = 'A "new" name'
    crops.setting(object.modifiers[0], "Shape").value = other
    assert shows(object, within(object, other))


def test_keyframes_reach_the_render(tmp_path):
    bpy.context.view_layer.objects.active = shots.add_floor()
    bpy.ops.splatsmith.crop()
    box = bpy.data.objects["Crop Box"]
    box.scale = 1.5, 5, 1
    for frame, x in (1, -2), (2, 2):
        box.location.x = x
        box.keyframe_insert("location", frame=frame)
    shots.set_stage()
    sides = [(frame[16, [4, 44], 0] > 0.9).tolist() for frame in shots.film(tmp_path, 1, 2)]
    assert sides == [[True, False], [False, True]]


@pytest.mark.parametrize("type", ["BOX", "SPHERE"])
def test_a_new_shape_holds_the_subject_but_not_the_strays_and_follows_it(type):
    splats = random_splats(500, degree=0)
    splats.positions[:5] *= 100
    object = add(splats, MAPS["stretched"])
    bpy.ops.splatsmith.crop(type=type)
    assert 470 < (count := len(shown(object))) <= 495
    object.location.x += 10
    assert len(shown(object)) == count
    bpy.ops.splatsmith.remove_crop()
    assert (bpy.data.objects[:], len(shown(object))) == ([object], 500)
    assert not object.animation_data.drivers


@pytest.mark.parametrize("invert", [False, True])
@pytest.mark.parametrize("by_hand", [False, True])
def test_without_its_shape_a_crop_hides_nothing(invert, by_hand):
    object = add(SPLATS)
    bpy.ops.splatsmith.crop(invert=invert)
    bpy.data.objects["Crop Box"].scale *= 0.5
    assert len(shown(object)) < len(SPLATS)
    bpy.ops.object.delete() if by_hand else bpy.data.objects.remove(bpy.data.objects["Crop Box"])
    assert len(shown(object)) == len(SPLATS)


def test_undo_brings_a_deleted_shape_back_to_its_crop():
    add(SPLATS)
    bpy.ops.splatsmith.crop()
    bpy.data.objects["Crop Box"].scale *= 0.5
    bpy.ops.ed.undo_push()
    count = len(shown(bpy.data.objects["Splats"]))
    bpy.ops.object.delete(*AS_CLICKED)
    for step, expected in (lambda: None, 500), (bpy.ops.ed.undo, count), (bpy.ops.ed.redo, 500):
        step()
        bpy.context.view_layer.update()
        assert len(shown(bpy.data.objects["Splats"])) == expected


def test_apply_transform_keeps_an_animated_crop_in_place():
    object = add(SPLATS)
    bpy.ops.splatsmith.crop()
    bpy.data.objects["Crop Box"].scale *= 0.5
    for name in "location", "scale":
        bpy.data.objects["Crop Box"].keyframe_insert(name)
    object.matrix_world = Matrix(MAPS["stretched"].tolist())
    before = shown(object).opacities
    bpy.ops.splatsmith.apply_transform()
    bpy.context.scene.frame_set(2)
    assert np.array_equal(shown(object).opacities, before)


def test_a_crop_that_leaves_nothing_is_not_applied():
    object = add(SPLATS)
    bpy.ops.splatsmith.crop()
    bpy.data.objects["Crop Box"].scale = 0, 0, 0
    assert len(shown(object)) == 0
    with pytest.raises(RuntimeError, match="leaves no splats"):
        bpy.ops.splatsmith.apply_crop()


def test_applying_several_crops_spares_a_linked_duplicate_and_can_be_undone(tmp_path):
    box, ball = add_shape("CUBE", MAPS["turned"]), add_shape("SPHERE")
    duplicate = add(SPLATS)
    object = add(duplicate.data)
    bpy.ops.splatsmith.crop(shape=box.name)
    bpy.ops.splatsmith.crop(shape=ball.name, invert=True)
    kept, name = within(object, box) & ~within(object, ball, is_round=True), object.name
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))

    def counts():
        return len(bpy.data.objects[name].data.points), len(bpy.data.objects[name].modifiers)

    bpy.ops.ed.undo_push()
    bpy.ops.splatsmith.apply_crop(*AS_CLICKED)
    assert shows(bpy.data.objects[name], kept)
    assert (counts(), len(shown(bpy.data.objects["Splats"])), len(bpy.data.objects)) == ((kept.sum(), 0), 500, 4)
    assert not bpy.data.objects[name].animation_data.drivers
    bpy.ops.ed.undo()
    assert shows(bpy.data.objects[name], kept)
    assert counts() == (500, 2)


def test_a_crop_from_edit_mode_can_be_undone():
    add(SPLATS)
    bpy.ops.ed.undo_push()
    bpy.ops.object.mode_set(*AS_CLICKED, mode="EDIT")
    bpy.ops.splatsmith.crop(*AS_CLICKED)
    assert len(bpy.data.objects) == 2
    bpy.ops.ed.undo()
    (object,) = bpy.data.objects
    assert (object.mode, object.modifiers[:]) == ("EDIT", [])
