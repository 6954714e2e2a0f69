"""Photographs objects into a capture: images/, transforms.json and points.ply."""

import shutil
from collections.abc import Generator
from pathlib import Path

import bpy
import numpy as np

from ...errors import InputError
from ...files import move, partial_for
from ...formats.capture_writers import write_transforms
from ...formats.ply import write_points
from ...settings import SceneCaptureSettings
from ...splats import Bytes, Camera, Doubles, Floats
from ..render.twins import ENGINE
from ..schema import is_splat
from . import viewpoints
from .studio import studio

PIXELS_PER_SEED = 10  # of one photo's pixels, for all photos together
MOST_SEEDS = 200_000
SOLID = 0.99  # an edge pixel's depth may belong to either side


def shoot(
    context: bpy.types.Context, chosen: set[bpy.types.Object], folder: Path, settings: SceneCaptureSettings
) -> Generator[int]:
    """Yields the number of photos taken, before each one. The folder appears only once it is complete."""
    depsgraph = context.evaluated_depsgraph_get()
    outline = viewpoints.outline(depsgraph, chosen)
    if context.engine == ENGINE and not all(is_splat(each.object) for each in viewpoints.parts(depsgraph, chosen)):
        raise InputError("The Splatsmith engine draws only splats. Capture other objects with Cycles or EEVEE")
    # An instance is hidden along with the object that it repeats, so those stay visible too.
    shown = chosen | {instance.object.original for instance in viewpoints.parts(depsgraph, chosen)}
    frames = [(f"images/{index:04}.png", camera) for index, camera in enumerate(viewpoints.around(outline, settings))]
    seeds_each = 1 + min(MOST_SEEDS, settings.size**2 // PIXELS_PER_SEED) // len(frames)
    random, seeds = np.random.default_rng(0), []
    partial = partial_for(folder.parent / (folder.name or "capture"))
    try:
        if folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder}: is not empty. Choose a new folder for the capture")
        (partial / "images").mkdir(parents=True)
        with studio(context, None if settings.surroundings else shown) as room:
            for index, (name, camera) in enumerate(frames):
                yield index
                distance = float(np.linalg.norm(camera.position - outline.mean(0)))
                seeds.append(_seeds(camera, *room.shoot(camera, partial / name, distance), seeds_each, random))
            positions, colours = (np.concatenate(arrays) for arrays in zip(*seeds, strict=True))
            write_points(partial / "points.ply", positions, colours)
            write_transforms(partial / "transforms.json", frames, "points.ply")
            if folder.exists():
                folder.rmdir()
            move(partial, folder)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror or error}") from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _seeds(
    camera: Camera, colours: Floats, depths: Floats, count: int, random: np.random.Generator
) -> tuple[Doubles, Bytes]:
    """Points on the surfaces that a photo shows, and their colours."""
    solid = np.argwhere(np.isfinite(depths) & (colours[..., 3] > SOLID))
    rows, columns = random.choice(solid, min(count, len(solid)), replace=False).T
    rays = (np.column_stack([columns, rows]) + 0.5 - camera.principal_point) / camera.focal
    local = np.column_stack([rays, np.ones(len(rays))]) * depths[rows, columns, None]
    positions = local @ camera.world_from_camera[:3, :3].T + camera.position
    return positions, (255 * colours[rows, columns, :3]).round().astype(np.uint8)
