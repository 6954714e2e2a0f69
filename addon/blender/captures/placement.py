"""Where a capture goes in Blender's world."""

import numpy as np
from mathutils import Matrix, Vector

from ...formats.survey import Survey
from ...splats import Doubles
from ...splats.transform import standing

HANDY_EXTENTS = (1.0, 20.0)  # a capture within these keeps its size, which may be its real one
USUAL_EXTENT = 5.0
FLOOR_PERCENTILE = 5  # some points are stray


def upright(survey: Survey) -> Matrix:
    """Stands the capture on the floor, with its subject over the world's origin, at a size that suits the viewport."""
    rotation = Matrix(standing(survey.up)[:3, :3])
    scale = 1.0 if HANDY_EXTENTS[0] <= survey.extent <= HANDY_EXTENTS[1] else USUAL_EXTENT / survey.extent
    points = subject(survey) @ np.array(rotation).T
    foot = Vector((*np.median(points[:, :2], axis=0), np.percentile(points[:, 2], FLOOR_PERCENTILE)))
    return Matrix.LocRotScale(-scale * foot, rotation, (scale,) * 3)


def subject(survey: Survey) -> Doubles:
    """The seed points without the distant background; failing those, a point ahead of each camera."""
    points = survey.seed_positions
    if not len(points):
        return np.array([(shot.camera.world_from_camera @ (0, 0, survey.extent, 1))[:3] for shot in survey.shots])
    distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
    return points[distances <= np.percentile(distances, 75)]
