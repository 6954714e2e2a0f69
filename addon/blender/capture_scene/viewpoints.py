"""Where the cameras go."""

import math
from collections.abc import Iterator

import bpy
import numpy as np

from ...errors import InputError
from ...settings import SceneCaptureSettings
from ...splats import Camera, Doubles

FOCAL = 50 / 36  # in picture widths: Blender's default lens
FILL = 0.94  # how much of the picture the subject may reach across
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
MOST_OUTLINE_POINTS = 5000  # from one mesh
SHAPED = {"MESH", "CURVE", "SURFACE", "META", "FONT", "CURVES", "POINTCLOUD", "VOLUME", "GREASEPENCIL"}


def parts(depsgraph: bpy.types.Depsgraph, chosen: set[bpy.types.Object]) -> Iterator[bpy.types.DepsgraphObjectInstance]:
    """The chosen objects that have a shape, and whatever they instance."""
    for instance in depsgraph.object_instances:
        owner = instance.parent if instance.is_instance else instance.object
        if owner.original in chosen and instance.object.type in SHAPED and not owner.hide_render:
            yield instance


def outline(depsgraph: bpy.types.Depsgraph, chosen: set[bpy.types.Object]) -> Doubles:
    """World points (n, 3) that a picture of the chosen objects must hold."""
    pieces = [np.empty((0, 3))]
    for instance in parts(depsgraph, chosen):
        object, matrix = instance.object, np.array(instance.matrix_world)
        if object.type == "MESH" and not instance.is_instance:
            points = np.empty((len(object.data.vertices), 3), np.float32)
            object.data.vertices.foreach_get("co", points.ravel())
            points = points[:: 1 + len(points) // MOST_OUTLINE_POINTS]
        else:
            points = np.array(object.bound_box)
        pieces.append(points @ matrix[:3, :3].T + matrix[:3, 3])
    everything = np.concatenate(pieces)
    if not len(everything) or not np.ptp(everything, axis=0).any():
        raise InputError("Select the objects to capture. They must have a shape and show in renders")
    return everything


def around(points: Doubles, settings: SceneCaptureSettings) -> list[Camera]:
    """Cameras spread evenly over a dome, by a golden spiral."""
    heights = np.linspace(math.sin(math.radians(settings.lowest_angle)), 1, 2 * settings.photos + 1)[1::2]
    return [
        framing(points, index * GOLDEN_ANGLE, math.asin(height), settings.size) for index, height in enumerate(heights)
    ]


def framing(points: Doubles, azimuth: float, elevation: float, size: int) -> Camera:
    """A level camera aimed at the middle of the points, as close as it can be with all of them in view."""
    right = np.array([math.cos(azimuth), math.sin(azimuth), 0])
    forward = np.array([-right[1] * math.cos(elevation), right[0] * math.cos(elevation), -math.sin(elevation)])
    rotation = np.array([right, np.cross(forward, right), forward])
    middle = (points.min(0) + points.max(0)) / 2
    local = (points - middle) @ rotation.T
    distance = (np.abs(local[:, :2]).max(1) * 2 * FOCAL / FILL - local[:, 2]).max()

    camera_from_world = np.eye(4)
    camera_from_world[:3, :3] = rotation
    camera_from_world[:3, 3] = (0, 0, distance) - rotation @ middle
    return Camera(size, size, (FOCAL * size, FOCAL * size), (size / 2, size / 2), camera_from_world)
