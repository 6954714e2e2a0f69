"""Cameras that were placed by hand, keyframed or tracked, as pictures to train on."""

import contextlib
from collections.abc import Iterator

import bpy
import numpy as np

from ...errors import InputError
from ...formats.lineup import Addition, Lineup
from ...splats import Camera, Doubles
from ...splats.progress import counted
from . import framing, photos
from .footage import Footage, bundles, lens_of, solution
from .world import World

MOST_FRAMES = 500  # of one camera. Neighbouring frames of a video show nearly the same
SHAPE_TOLERANCE = 0.01
DRIFT_TOLERANCE = 1e-3


def additions(scene: bpy.types.Scene, added: dict[bpy.types.Object, Footage], world: World) -> Lineup:
    pictures, seeds, notes = [], [np.empty((0, 3))], []
    for object, footage in added.items():
        if not footage.path.is_file():
            cure = "Unpack it" if getattr(footage.source, "packed_file", None) else "Find it, or remove it"
            raise InputError(f"{footage.path}: the background of {object.name} does not exist. {cure}")
    # Stills come first, since changing the frame drops the changes that have no keyframe.
    for object, footage in sorted(added.items(), key=lambda item: item[1].moves):
        size = footage.size()
        if footage.moves:
            frames, points = _film(scene, object, footage, size, world)
            pictures += frames
            seeds.append(points)
            notes.append(f"Frames in which {object.name} moves and has a picture: {len(frames):,}")
        else:
            pictures.append(Addition(str(footage.path), None, _camera(scene, object, footage, size, world)))
    if stills := [object.name for object, footage in added.items() if not footage.moves]:
        notes.append(f"Cameras placed by hand: {len(stills):,}, such as {stills[0]}")
    return Lineup(added=pictures, added_seeds=np.vstack(seeds), notes=notes)


def _film(
    scene: bpy.types.Scene, object: bpy.types.Object, footage: Footage, size: tuple[int, int], world: World
) -> tuple[list[Addition], Doubles]:
    """The pictures of the scene's frame range in which the camera moves, and the tracker's points."""
    pictures = footage.pictures(range(scene.frame_start, scene.frame_end + 1, scene.frame_step))
    lens, solved = (lens_of(footage.clip), solution(footage.clip)) if footage.clip else (None, {})
    distortion = lens if lens and any(lens.radial + lens.tangential) else None
    taken, placements = [], []
    with _keeping_the_frame(scene):
        for frame in counted(list(pictures)[:: max(1, -(-len(pictures) // MOST_FRAMES))]):
            scene.frame_set(frame)
            if lens and footage.is_solved:  # the solution holds for the tracker's lens, whatever the camera's says
                (fx, fy), (x, y) = lens.focal, lens.centre
                pose = world.camera(object, (*size, 1)).camera_from_world
                camera = Camera(1, 1, (fx, fy), (x, y), pose).resized(*size)
            else:
                camera = _camera(scene, object, footage, size, world)
            taken.append(Addition(str(pictures[frame][0]), pictures[frame][1], camera, distortion))
            if frame in solved:
                placements.append(world.matrix(object) @ np.linalg.inv(solved[frame]))
    # Before its first keyframe and after its last, a camera stands still while its footage goes on.
    steps = np.diff([picture.camera.camera_from_world for picture in taken], axis=0).reshape(-1, 16).any(1)
    moving = np.r_[steps, len(taken) == 1] | np.r_[False, steps]
    taken = [picture for picture, moves in zip(taken, moving, strict=False) if moves]
    # Keyframes that were made from the solution place the bundles too. Others do not.
    if placements and np.ptp(placements, axis=0).max() < DRIFT_TOLERANCE * np.abs(placements[0][:3]).max():
        return taken, bundles(footage.source) @ placements[0][:3, :3].T + placements[0][:3, 3]
    return taken, np.empty((0, 3))


def _camera(
    scene: bpy.types.Scene, object: bpy.types.Object, footage: Footage, size: tuple[int, int], world: World
) -> Camera:
    """The camera of the whole photo, as it lies in the frame when you look through the object."""
    background, frame = footage.background, framing.frame_of(scene, object)
    assert background
    if background.use_flip_x != background.use_flip_y:
        raise InputError(f"{object.name}: its background is mirrored, which no camera sees. Turn off Flip")
    tallness = footage.source.display_aspect[1] / footage.source.display_aspect[0]
    shape = frame[0] / frame[1] * size[1] / size[0]
    if background.frame_method == "STRETCH" and abs(shape - 1) > SHAPE_TOLERANCE:
        frame = *size, tallness  # nobody lines up a stretched photo: the scene's size was just left as it was
    return photos.camera_of_background(world.camera(object, frame), background, size, tallness)


@contextlib.contextmanager
def _keeping_the_frame(scene: bpy.types.Scene) -> Iterator[None]:
    frame, subframe = scene.frame_current, scene.frame_subframe
    try:
        yield
    finally:
        scene.frame_set(frame, subframe=subframe)
