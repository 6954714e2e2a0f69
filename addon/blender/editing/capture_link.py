"""How a splat's stored coordinates relate to its capture's, whatever has been done to it since."""

import contextlib

import bpy
import numpy as np

from ...errors import InputError
from ...splats import Camera, Doubles
from ...splats.transform import EVEN, nearest_orthogonal
from ..captures import framing, members, tree
from ..captures.added import additions
from ..captures.world import World
from ..schema import ORIGIN, UP

# Custom properties of the point cloud, under its version. Each is a matrix, and the identity if it is missing.
FIRST_FROM_STORED = "splatsmith_first_from_stored"  # takes ORIGIN + positions back to where they first were
RIG_MOTION = "splatsmith_rig_motion"  # how its capture's cameras had been moved when it was trained
FRAME_PROPERTIES = ORIGIN, UP, FIRST_FROM_STORED

AGREEMENT = 1e-3


def capture_from_object(object: bpy.types.Object) -> Doubles | None:
    """From the stored positions to the frame of the capture's parent, or None if the splat is under no capture.

    A trained splat keeps the relation that it was trained in, however it is moved. Any other is where it was put.
    """
    if (parent := tree.owner(object)) is None:
        return None
    if tree.RESULT not in object:
        return World(parent, np.zeros(3)).local(object)
    cloud = object.data
    trained = _shift(-_origin(parent)) @ _matrix(cloud, FIRST_FROM_STORED) @ _shift(_origin(cloud))
    return np.asarray(_rig_motion(parent) @ np.linalg.inv(_matrix(cloud, RIG_MOTION)) @ trained, np.float64)


def photo_cameras(object: bpy.types.Object) -> list[Camera]:
    """Those that the splat's capture would train on, in the frame of its parent."""
    if (parent := tree.owner(object)) is None:
        return []
    scene, world = bpy.context.scene, World(parent, np.zeros(3))
    chosen = members.of(scene, parent)
    cameras = [world.camera(camera, framing.frame_of(scene, camera)) for camera, *_ in chosen.imported.values()]
    with contextlib.suppress(InputError):  # without its picture, the view of a camera placed by hand is unknown
        cameras += [picture.camera for picture in additions(scene, chosen.added, world).added]
    return cameras


def local_matrix(object: bpy.types.Object) -> Doubles:
    """To its parent's frame. Unlike `matrix_local`, it is up to date for a hidden object too."""
    inverse = object.matrix_parent_inverse if object.parent else np.eye(4)
    return np.asarray(np.array(inverse) @ np.array(object.matrix_basis, np.float64), np.float64)


def note_arrival(object: bpy.types.Object) -> None:
    """Of a trained splat in the scene, so that it can stay with its cameras if they are all moved later."""
    if tree.RESULT in object and RIG_MOTION not in object.data and (parent := tree.owner(object)):
        with contextlib.suppress(InputError):  # a parent of no size
            object.data[RIG_MOTION] = _rig_motion(parent).ravel().tolist()


def note_moved(cloud: bpy.types.PointCloud, matrix: Doubles) -> None:
    """That all positions have been put through a matrix."""
    if np.linalg.det(matrix):  # nothing leads back from a flattened splat
        _precede(cloud, _shift(_origin(cloud)) @ np.linalg.inv(matrix) @ _shift(-_origin(cloud)))


def note_applied(cloud: bpy.types.PointCloud, matrix: Doubles) -> None:
    """That the object's frame has changed by a matrix, so that the origin and the up direction go with it."""
    note_moved(cloud, matrix)
    if (before := _origin(cloud)).any():
        cloud[ORIGIN] = (matrix[:3, :3] @ before).tolist()
        _precede(cloud, _shift(before - _origin(cloud)))
    if UP in cloud:
        cloud[UP] = (nearest_orthogonal(matrix[:3, :3]) @ np.array(cloud[UP])).tolist()


def _rig_motion(parent: bpy.types.Object) -> Doubles:
    """What most of the cameras have been moved by since their import, as when the parent's transform is applied."""
    world = World(parent, np.zeros(3))
    motions = [
        world.local(camera) @ np.linalg.inv(np.reshape(camera[tree.IMPORTED]["matrix"], (4, 4)))
        for camera in tree.cameras_of(parent)
    ]
    motion = np.asarray(np.median(motions or [np.eye(4)], axis=0), np.float64)
    agreeing = sum(np.abs(each - motion).max() <= AGREEMENT * np.abs(motion).max() for each in motions)
    return motion if 2 * agreeing > len(motions) and not np.allclose(motion, np.eye(4), atol=EVEN) else np.eye(4)


def _precede(cloud: bpy.types.PointCloud, matrix: Doubles) -> None:
    cloud[FIRST_FROM_STORED] = (_matrix(cloud, FIRST_FROM_STORED) @ matrix).ravel().tolist()


def _matrix(cloud: bpy.types.PointCloud, name: str) -> Doubles:
    return np.array(cloud.get(name, np.eye(4)), np.float64).reshape(4, 4)


def _origin(owner: bpy.types.ID) -> Doubles:
    return np.array(owner.get(ORIGIN, (0, 0, 0)), np.float64)


def _shift(by: Doubles) -> Doubles:
    matrix = np.eye(4)
    matrix[:3, 3] = by
    return matrix
