"""What a shot is of, in the world's frame."""

import math

import bpy
import numpy as np

from ...splats import Camera, Doubles, Splats
from ...splats.subsets import subset, well_formed
from ...splats.transform import transformed
from .. import cameras, pointcloud, schema
from ..captures import tree

SAMPLE = 10_000


def views_of(parent: bpy.types.Object, render: bpy.types.RenderSettings) -> list[Camera]:
    return [
        cameras.from_blender(camera, render, (round(camera[tree.FRAME][0]), round(camera[tree.FRAME][1])))
        for camera in tree.cameras_of(parent)
    ]


def field_of_view(views: list[Camera]) -> float:
    """The photos' usual one, from top to bottom."""
    return 2 * math.atan(np.median([view.height / view.focal[1] for view in views]) / 2)


def middle(parent: bpy.types.Object, views: list[Camera]) -> Doubles:
    """Of the capture's seed points or splats; failing those, a point ahead of its cameras."""
    for child in parent.children:
        if child.type == "POINTCLOUD" and (count := len(points := child.data.points)):
            places = [child.matrix_world @ points[index].co for index in range(0, count, 1 + count // SAMPLE)]
            return np.asarray(np.median(places, axis=0), np.float64)
    poses = np.array([view.world_from_camera for view in views])
    ahead = poses[:, :3, 3] + np.linalg.norm(np.ptp(poses[:, :3, 3], axis=0)) * poses[:, :3, 2] / 2
    return np.asarray(ahead.mean(0), np.float64)


def outline(splat: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> Splats:
    """Some of an object's splats, with its modifiers applied."""
    evaluated = splat.evaluated_get(depsgraph)
    splats = pointcloud.from_pointcloud(evaluated.data if schema.is_splat(evaluated) else splat.data, bands=False)
    chosen = np.flatnonzero(well_formed(splats))[:: 1 + len(splats) // SAMPLE]
    return transformed(subset(splats, chosen), np.array(evaluated.matrix_world))
