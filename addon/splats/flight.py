"""A smooth, level flight along the path of a capture's cameras, in a world whose z is up."""

import numpy as np
from numpy.typing import NDArray

from .arrays import Doubles

SAMPLES = 2048  # along the path, while it is smoothed
WIDEST_BLUR = 0.1  # of the path's length, at a smoothing of 1
DETOUR = 1.5  # photos whose own order is at most this much longer than a short route were taken in that order
STEEP = 0.2  # a view this close to vertical, as a sine, has no heading of its own


def fly_through(world_from_cameras: Doubles, count: int, smoothing: float) -> Doubles:
    """`count` poses (count, 4, 4) at an even pace, from poses (n, 4, 4) in COLMAP's convention.

    `smoothing` is from 0, which passes through every camera, to 1.
    """
    # The faces of a 360° photo, or a rig's cameras, share a place. The first one stands for all.
    places = world_from_cameras[:, :3, 3]
    radius = np.linalg.norm(places - places.mean(0), axis=1).mean() or 1.0
    _, firsts = np.unique(((places - places[0]) / radius).round(4), axis=0, return_index=True)
    poses = world_from_cameras[np.sort(firsts)]

    # Measured in radii, a move counts as much as a turn in radians does.
    places, (heading, pitch) = poses[:, :3, 3] / radius, _angles(poses)
    order = route(np.column_stack([places, np.cos(heading), np.sin(heading), pitch]))
    path = _evenly(np.column_stack([places[order], np.unwrap(heading[order]), pitch[order]]), SAMPLES)
    path = _evenly(_smoothed(path, smoothing * WIDEST_BLUR * SAMPLES), count)
    return _level_poses(radius * path[:, :3], path[:, 3], path[:, 4])


def route(points: Doubles) -> NDArray[np.intp]:
    """An order in which to visit points (n, d): their own, unless that jumps about."""
    order, unvisited = np.zeros(len(points), np.intp), np.ones(len(points), bool)
    for index in range(1, len(points)):
        unvisited[order[index - 1]] = False
        order[index] = np.where(unvisited, _lengths(points - points[order[index - 1]]), np.inf).argmin()
    if _steps(points).sum() <= DETOUR * _steps(points[order]).sum():
        return np.arange(len(points))
    while _untangle(points, order):
        pass
    return order


def _untangle(points: Doubles, order: NDArray[np.intp]) -> bool:
    """One pass of 2-opt: reverses each stretch that shortens the route. Says whether there was any."""
    changed, path = False, points[order]
    steps = _steps(path)
    for first in range(len(order) - 1):
        gains = np.append(steps[first:] - _lengths(path[first + 1 :] - path[first]), 0)  # by the stretch's last point
        if first:
            gains += steps[first - 1] - _lengths(path[first:] - path[first - 1])
        if gains.max() > 1e-9:
            stretch = slice(first, first + gains.argmax() + 1)
            order[stretch], path[stretch] = order[stretch][::-1], path[stretch][::-1]
            changed, steps = True, _steps(path)
    return changed


def _angles(poses: Doubles) -> tuple[Doubles, Doubles]:
    """Heading and pitch. Roll is dropped: hands shake, and portrait photos are often stored on their side."""
    down, forward = poses[:, :3, 1], poses[:, :3, 2]
    level = np.hypot(forward[:, 0], forward[:, 1])
    ahead = np.where(level[:, None] < STEEP, down * forward[:, 2:], forward)
    return np.arctan2(ahead[:, 1], ahead[:, 0]), np.arctan2(forward[:, 2], level)


def _level_poses(places: Doubles, heading: Doubles, pitch: Doubles) -> Doubles:
    forward = np.column_stack([np.cos(heading) * np.cos(pitch), np.sin(heading) * np.cos(pitch), np.sin(pitch)])
    right = np.column_stack([np.sin(heading), -np.cos(heading), np.zeros(len(places))])
    poses = np.tile(np.eye(4), (len(places), 1, 1))
    poses[:, :3] = np.stack([right, np.cross(forward, right), forward, places], axis=2)
    return poses


def _smoothed(path: Doubles, deviation: float) -> Doubles:
    """Keeps both ends. Blurring pulls a curve towards its centre, so what the blur took is blurred and put back."""
    reach = int(4 * deviation)
    if not reach:
        return path
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / deviation) ** 2)

    def blurred(values: Doubles) -> Doubles:
        padded = np.pad(values, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
        return np.column_stack([np.convolve(column, weights / weights.sum(), "valid") for column in padded.T])

    once = blurred(path)
    return once + blurred(path - once)


def _evenly(path: Doubles, count: int) -> Doubles:
    travelled = np.append(0, _steps(path).cumsum())
    return np.column_stack([np.interp(np.linspace(0, travelled[-1], count), travelled, column) for column in path.T])


def _steps(path: Doubles) -> Doubles:
    return _lengths(np.diff(path, axis=0))


def _lengths(vectors: Doubles) -> Doubles:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), np.float64)
