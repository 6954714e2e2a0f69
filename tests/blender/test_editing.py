"""Cleaning and selecting, what they leave alone, and the splat's relation to its capture."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from PIL import Image

from splatsmith.addon.blender import attributes
from splatsmith.addon.blender.captures import building, tree
from splatsmith.addon.blender.editing import cleaning
from splatsmith.addon.blender.editing.capture_link import capture_from_object
from splatsmith.addon.blender.pointcloud import from_pointcloud, to_object
from splatsmith.addon.blender.schema import drawn_by_blender
from splatsmith.addon.blender.viewport.settings import BLENDER_HAS_SPLATS
from splatsmith.addon.formats.ply import write_ply
from splatsmith.addon.splats.colour import graded
from splatsmith.addon.splats.reduction import reduced
from splatsmith.addon.splats.transform import joined
from splatsmith.tests import synthetic
from splatsmith.tests.blender.editing import AS_CLICKED, add, edit, moved
from splatsmith.tests.splats.scenes import MAPS, balls, random_splats

SHEET = random_splats(600, size=0.05)
SHEET.positions[:, 2] *= 0.05
SPLATS = joined([SHEET, balls([(0, 0, 3)], [(1, 1, 1)], size=0.02, opacity=0.5)])  # and a floater
HALF = SPLATS.positions[:, 0] > 0
OURS = bpy.ops.splatsmith

pytestmark = pytest.mark.usefixtures("addon")


def crop_and_apply():
    OURS.crop()
    OURS.apply_crop(*AS_CLICKED)


def join_a_copy():
    object = bpy.context.object
    add(object.data, MAPS["scaled"])
    bpy.context.view_layer.objects.active = object
    OURS.join(*AS_CLICKED)


def on_the_faint(operator):
    OURS.select_by_opacity(*AS_CLICKED, maximum=0.3)
    operator(*AS_CLICKED)


EDITS = {
    "floaters": lambda: OURS.remove_floaters(*AS_CLICKED),
    "reduce": lambda: OURS.reduce(*AS_CLICKED, count=100),
    "degree": lambda: OURS.lower_sh_degree(*AS_CLICKED, degree=1),
    "colour": lambda: OURS.adjust_color(*AS_CLICKED, exposure=1),
    "transform": lambda: OURS.apply_transform(*AS_CLICKED),
    "crop": crop_and_apply,
    "join": join_a_copy,
    "delete": lambda: on_the_faint(OURS.delete),
    "separate": lambda: on_the_faint(OURS.separate),
}


def add_users_things(object):
    """An attribute of every type that numbers the points, a material, a modifier and custom properties."""
    cloud, numbers = object.data, np.arange(len(object.data.points))
    for kind in [*attributes.LAYOUTS, "STRING"]:
        cloud.attributes.new(kind, kind, "POINT")
        if kind == "STRING":
            attributes.write(cloud, kind, numbers.astype(bytes))
        else:
            values = attributes.read(cloud, kind)
            values.T[:] = numbers if kind == "INT" else numbers % 100 / (100 if kind == "BYTE_COLOR" else 1)
            attributes.write(cloud, kind, values)
    cloud.materials.append(bpy.data.materials.new("Mine"))
    object.modifiers.new("Mine", "NODES")
    object["mine"] = cloud["mine"] = 7
    return {kind: attributes.read(cloud, kind) for kind in [*attributes.LAYOUTS, "STRING"]}


def stored():
    return from_pointcloud(bpy.data.objects["Splats"].data)


@pytest.mark.parametrize("start", ["OBJECT", "EDIT", *["Blender's own"] * BLENDER_HAS_SPLATS])
@pytest.mark.parametrize("name", EDITS)
def test_an_edit_keeps_what_is_the_users_and_can_be_undone(name, start, tmp_path):
    if start == "Blender's own":
        write_ply(tmp_path / "Splats.ply", SPLATS)
        bpy.ops.wm.ply_import(filepath=str(tmp_path / "Splats.ply"))
        bpy.context.object.rotation_euler.x = 1
    else:
        add(SPLATS, MAPS["turned"])
    things, before = add_users_things(bpy.context.object), stored()
    bpy.ops.ed.undo_push()
    if start == "EDIT":
        bpy.ops.object.mode_set(*AS_CLICKED, mode="EDIT")

    EDITS[name]()
    after = stored()
    assert not np.array_equal(after.harmonics, before.harmonics)
    for object in bpy.data.objects:
        cloud, rows = object.data, attributes.read(object.data, "INT")
        for kind, values in things.items():
            assert np.array_equal(attributes.read(cloud, kind), values[rows]), kind
        assert (cloud.materials.keys(), object.modifiers.keys()) == (["Mine"], ["Mine"])
        assert (object["mine"], cloud["mine"]) == (7, 7)
        assert drawn_by_blender(cloud) == (start == "Blender's own") == ("radius" not in cloud.attributes)

    bpy.ops.ed.undo()
    assert np.array_equal(stored().harmonics, before.harmonics)
    assert len(bpy.data.objects) == 1
    bpy.ops.ed.redo()
    assert np.array_equal(stored().harmonics, after.harmonics)


def test_floaters_go_and_the_subject_stays():
    add(SPLATS)
    OURS.remove_floaters()
    assert len(stored()) > 570
    assert stored().positions.max() <= 1


def test_reduce_and_the_degree():
    add(SPLATS)
    with pytest.raises(RuntimeError, match="at least 1, not 0"):
        OURS.reduce(count=0)
    OURS.reduce(count=10_000)
    OURS.lower_sh_degree(degree=4)
    assert stored().harmonics.shape == SPLATS.harmonics.shape
    OURS.reduce()
    OURS.lower_sh_degree(degree=1)
    assert stored().harmonics == pytest.approx(reduced(SPLATS, 300).harmonics[:, :4])


def test_colour_changes_only_the_selection_in_edit_mode():
    edit(add(SPLATS), HALF)
    OURS.adjust_color(exposure=-1, temperature=0.3, tint=0.2, saturation=0.5)
    expected = np.where(HALF[:, None, None], graded(SPLATS, -1, 0.3, 0.2, 0.5).harmonics, SPLATS.harmonics)
    assert stored().harmonics == pytest.approx(expected, abs=1e-6)


def test_selections_combine():
    object = add(SPLATS, MAPS["scaled"])
    opaque, large = SPLATS.opacities >= 0.5, 1.4 * SPLATS.scales.max(axis=1) >= 0.15
    OURS.select_by_opacity(minimum=0.5)
    assert (attributes.selection(object.data) == opaque).all()
    for mode, expected in ("AND", opaque & large), ("ADD", large), ("SUB", large & False):
        OURS.select_by_size(minimum=0.15, mode=mode)
        assert (attributes.selection(object.data) == expected).all()
    with pytest.raises(RuntimeError, match="no splats are selected"):
        OURS.separate()
    OURS.select_by_size()
    assert attributes.selection(object.data).sum() in {6, 7}
    OURS.select_by_color(color=(1, 1, 1), tolerance=0.05)
    OURS.delete()
    assert np.array_equal(stored().positions, SPLATS.positions[:-1])


def test_nothing_is_deleted_by_a_selection_that_does_not_show():
    add(SPLATS)
    assert not OURS.delete.poll()


@pytest.mark.parametrize("name", ["floaters", "reduce", "degree", "transform"])
def test_an_emptied_splat_does_no_harm(name):
    edit(add(SPLATS), HALF | True)
    OURS.delete()
    EDITS[name]()
    assert len(stored()) == 0


def test_linked_data_is_refused(tmp_path):
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {to_object(SPLATS, "Far").data})
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, linked):
        linked.pointclouds = ["Far"]
    object = add(linked.pointclouds[0])
    with pytest.raises(RuntimeError, match="linked from another file"):
        OURS.reduce()
    crop_and_apply()
    assert len(object.data.points) < len(linked.pointclouds[0].points) == len(SPLATS)


PLACE = np.array([512_345.0, 5_412_345.0, 312.0])


def test_a_trained_splat_stays_related_to_its_capture(tmp_path, monkeypatch):
    (tmp_path / "images").mkdir()
    frames = {f"{index}.jpg": camera.relative_to(-PLACE) for index, camera in enumerate(synthetic.orbit(6))}
    for name, camera in frames.items():
        Image.new("L", (camera.width, camera.height)).save(tmp_path / "images" / name)
    seeds = SPLATS.positions[:50] + PLACE
    synthetic.write_colmap(tmp_path / "sparse/0", frames.items(), seeds, np.zeros((50, 3), int))
    OURS.import_capture(filepath=str(tmp_path))
    parent, trained = bpy.context.object, to_object(replace(SPLATS, origin=PLACE), "Splats")
    trained[tree.RESULT] = {}
    building.add_splat(parent, trained)
    expected = frames["0.jpg"].project(SPLATS.positions[:-1] + PLACE)

    def spy(splats, cameras, strength):
        assert len(cameras) == 6
        assert cameras[0].project(splats.origin + splats.positions[:-1]) == pytest.approx(expected, abs=0.01)
        return np.zeros(len(splats), bool)

    monkeypatch.setattr(cleaning, "find_floaters", spy)

    def activate(name):
        bpy.ops.object.select_all(action="DESELECT")
        object = bpy.context.view_layer.objects.active = bpy.data.objects[name]
        object.select_set(True)
        return object

    def move_and(operator, **properties):
        activate("Splats").matrix_basis @= Matrix(MAPS["stretched"].tolist())
        bpy.ops.ed.undo_push()
        operator(*AS_CLICKED, **properties)

    def apply_the_parents_transform():
        activate(tmp_path.name).matrix_world = Matrix(MAPS["scaled"].tolist())
        bpy.ops.object.transform_apply()
        activate("Splats")

    def check_in_place():
        object = bpy.data.objects["Splats"]
        assert moved(SPLATS.positions, capture_from_object(object)) == pytest.approx(
            moved(SPLATS.positions, object.matrix_local), abs=1e-3
        )

    parent.name = tmp_path.name
    for step in (
        lambda: activate("Splats"),
        check_in_place,
        apply_the_parents_transform,
        check_in_place,
        lambda: move_and(OURS.apply_transform),
        lambda: move_and(bpy.ops.object.transform_apply),
        bpy.ops.ed.undo,
        bpy.ops.ed.redo,
        lambda: move_and(bpy.ops.object.origin_set, type="ORIGIN_GEOMETRY"),
        lambda: move_and(bpy.ops.object.origin_set, type="GEOMETRY_ORIGIN", center="BOUNDS"),
        lambda: bpy.ops.object.mode_set(*AS_CLICKED, mode="EDIT"),
        lambda: bpy.ops.transform.resize(*AS_CLICKED, value=(2, 2, 2)),
        bpy.ops.ed.undo,
        bpy.ops.ed.redo,
    ):
        step()
        assert OURS.remove_floaters() == {"FINISHED"}


def test_a_splat_under_no_capture_has_no_relation():
    assert capture_from_object(add(SPLATS)) is None
