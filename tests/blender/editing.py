"""Splat objects to edit, and pictures of them."""

import bpy
import numpy as np
from mathutils import Matrix

from splatsmith.addon.blender import attributes
from splatsmith.addon.blender.drawing import Gatherer, Layer
from splatsmith.addon.blender.pointcloud import to_object
from splatsmith.addon.blender.shown_splats import shown_by
from splatsmith.addon.splats import Splats
from splatsmith.tests.blender.offscreen import render
from splatsmith.tests.blender.shots import link

AS_CLICKED = "EXEC_DEFAULT", True  # with an undo step


def add(splats, matrix=None):
    """Selected and active. Given a point cloud, it is a linked duplicate."""
    is_cloud = isinstance(splats, bpy.types.PointCloud)
    object = link(bpy.data.objects.new("Splats", splats) if is_cloud else to_object(splats, "Splats"))
    if matrix is not None:
        object.matrix_world = Matrix(matrix.tolist())
    object.select_set(True)
    bpy.context.view_layer.objects.active = object
    return object


def shown(object):
    found = shown_by([object], bpy.context.evaluated_depsgraph_get())
    return found[0].splats if found else Splats.unfilled(0, 0)


def picture(renderer):
    """Of all the scene's splats, Blender's own too."""
    placed = Gatherer(everything=True).gather(bpy.context.evaluated_depsgraph_get()).placed
    return render(renderer, *(Layer(each.splats, each.world_from_object) for each in placed)).colour


def edit(object, selected):
    bpy.ops.object.mode_set(*AS_CLICKED, mode="EDIT")
    attributes.select(object.data, np.asarray(selected))
    bpy.ops.ed.undo_push()


def moved(points, matrix):
    matrix = np.array(matrix)
    return points @ matrix[:3, :3].T + matrix[:3, 3]
