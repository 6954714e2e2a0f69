import bpy
import numpy as np
import pytest

from splatsmith.addon.blender import objects, schema
from splatsmith.addon.blender.background import state
from splatsmith.tests import synthetic
from splatsmith.tests.blender.clicking import click, run_timer
from splatsmith.tests.blender.editing import add
from splatsmith.tests.blender.marks import needs_runtime
from splatsmith.tests.blender.scene_cameras import UTM
from splatsmith.tests.blender.shots import link
from splatsmith.tests.splats.scenes import random_splats

pytestmark = needs_runtime


def shown_places(object):
    evaluated = object.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([evaluated.matrix_world @ point.co for point in evaluated.data.points])


def test_a_mirrored_stretched_and_cropped_splat_is_refined_where_it_stands(addon, tmp_path):
    bpy.ops.splatsmith.import_capture(filepath=str(synthetic.write_capture(tmp_path / "garden", world=UTM)))
    bpy.ops.splatsmith.train(steps=150)
    edited = bpy.context.object
    edited.location.x += 10
    edited.rotation_euler.z = 1
    bpy.ops.splatsmith.apply_transform()
    edited.location.y, edited.scale = 5, (-1, 2, 1)
    piece = link(edited.copy())
    bpy.context.view_layer.update()
    whole = shown_places(edited)
    bpy.ops.splatsmith.crop(type="BOX")
    box = bpy.data.objects["Crop Box"]
    box.scale *= 0.5
    bpy.context.view_layer.objects.active = edited
    cropped = shown_places(edited)
    assert 50 < len(cropped) < 0.8 * len(whole)

    click(bpy.ops.splatsmith.refine, steps=60)
    assert state.running.kind == "refine"
    bpy.context.view_layer.objects.active, place = piece, piece.matrix_world.copy()
    bpy.ops.object.mode_set(mode="EDIT")  # the user works on, so the result does not become the active object
    earlier = set(bpy.data.objects)
    run_timer()

    (refined,) = set(bpy.data.objects) - earlier
    assert [each.visible_get() for each in (refined, edited, piece)] == [True, False, True]
    assert piece.matrix_world == place
    assert len(edited.data.points) == len(whole)
    places = shown_places(refined)
    assert 0.9 * len(cropped) < len(places) <= len(cropped)
    gaps = np.linalg.norm(places[:, None] - cropped, axis=2).min(1)
    assert 0 < np.median(gaps) < 0.02 * np.ptp(whole, axis=0).max()


def test_a_refinement_follows_its_splat_through_a_stop_and_an_applied_transform(addon, tmp_path):
    bpy.ops.splatsmith.import_capture(filepath=str(synthetic.write_capture(tmp_path / "garden", "transforms")))
    bpy.ops.splatsmith.train(steps=150)
    edited = bpy.context.object
    edited.location.x += 10
    click(bpy.ops.splatsmith.refine, steps=1500)
    run_timer(until=lambda: state.running.snapshot)
    bpy.ops.splatsmith.stop()
    run_timer()
    assert not edited.visible_get()

    click(bpy.ops.splatsmith.train, resume=True)
    assert state.running.kind == "refine"
    edited.hide_set(False)
    objects.select_only(bpy.context, edited)
    edited.rotation_euler.z = 1
    bpy.ops.splatsmith.apply_transform()
    run_timer()

    refined = bpy.context.object
    assert [each for each in bpy.data.objects if schema.is_splat(each) and each.visible_get()] == [refined]
    before, after = shown_places(edited), shown_places(refined)
    gaps = np.linalg.norm(after[:, None] - before, axis=2).min(1)
    assert np.median(gaps) < 0.05 * np.ptp(before, axis=0).max()


def test_a_splat_with_no_capture_is_refused(addon):
    add(random_splats(5))
    with pytest.raises(RuntimeError, match="belongs to no capture"):
        bpy.ops.splatsmith.refine()


def test_a_splat_that_shows_nothing_is_refused(addon, tmp_path):
    bpy.ops.splatsmith.import_capture(filepath=str(synthetic.write_capture(tmp_path, "transforms", photos=3)))
    parent, object = bpy.context.object, add(random_splats(50))
    object.parent, object.scale.z = parent, 0
    with pytest.raises(RuntimeError, match="Splats: has a scale of zero"):
        click(bpy.ops.splatsmith.refine)
    object.scale.z = 1
    bpy.ops.splatsmith.crop()
    bpy.data.objects["Crop Box"].location.x += 100
    with pytest.raises(RuntimeError, match="Splats: shows no splats"):
        click(bpy.ops.splatsmith.refine)
