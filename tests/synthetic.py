"""A tiny capture that a trainer can really fit: three balls on a chequered disc, ray-cast in NumPy.

The world is Z-up. No pycolmap is imported, so this is safe beside bpy.
"""

import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from splatsmith.addon.formats.capture_writers import write_transforms
from splatsmith.addon.formats.ply import write_points
from splatsmith.addon.splats import Camera

BALLS = (  # centre, radius, colour
    ((0.0, 0.0, 0.5), 0.5, (0.9, 0.2, 0.15)),
    ((0.8, 0.3, 0.3), 0.3, (0.15, 0.75, 0.25)),
    ((-0.5, -0.7, 0.35), 0.35, (0.2, 0.35, 0.95)),
)
FLOOR_RADIUS = 1.6
LIGHT = np.array([0.48, 0.36, 0.8])
MODEL_IDS = {"SIMPLE_PINHOLE": 0, "PINHOLE": 1, "SIMPLE_RADIAL": 2, "OPENCV": 4, "EQUIRECTANGULAR": 17}


def looking_at(eye, target=(0, 0, 0.3)):
    """camera_from_world of a level camera."""
    forward = np.subtract(target, eye) / np.linalg.norm(np.subtract(target, eye))
    right = np.cross(forward, (0, 0, 1))
    right /= np.linalg.norm(right)
    pose = np.eye(4)
    pose[:3, :3] = right, np.cross(forward, right), forward
    pose[:3, 3] = -pose[:3, :3] @ eye
    return pose


def orbit(photos=12, size=(64, 48)):
    """Cameras around the scene, at three heights, with an off-centre principal point and fx != fy."""
    width, height = size
    angles = np.arange(photos) * 2 * np.pi / photos
    eyes = np.c_[3.2 * np.cos(angles), 3.2 * np.sin(angles), 1.4 + 0.6 * (np.arange(photos) % 3)]
    return [Camera(*size, (1.1 * width, 1.12 * width), (0.51 * width, 0.48 * height), looking_at(eye)) for eye in eyes]


def cast(eye, directions):
    """Where rays (..., 3) first hit, their colour from 0 to 1, and whether they hit."""
    directions = directions / np.linalg.norm(directions, axis=-1, keepdims=True)
    with np.errstate(all="ignore"):
        distance = -eye[2] / directions[..., 2]
        floor = eye + distance[..., None] * directions
        hit = (distance > 0) & (np.hypot(floor[..., 0], floor[..., 1]) < FLOOR_RADIUS)
        distance = np.where(hit, distance, np.inf)
        dark = np.floor(floor[..., :2] / 0.8).sum(-1, keepdims=True) % 2 == 0
        colours = np.where(dark, (0.35, 0.3, 0.4), (0.85, 0.8, 0.65)) * hit[..., None]
        for centre, radius, colour in BALLS:
            along = directions @ (centre - eye)
            entry = along - np.sqrt(along**2 - np.sum((centre - eye) ** 2) + radius**2)
            nearer = (entry > 0) & (entry < distance)
            normals = (eye + entry[nearer, None] * directions[nearer] - centre) / radius
            colours[nearer] = np.outer(0.7 + 0.3 * normals @ LIGHT, colour)
            distance[nearer] = entry[nearer]
        return eye + distance[..., None] * directions, colours, np.isfinite(distance)


def _rays(camera, pixels, radial=0.0):
    bent = flat = (pixels - camera.principal_point) / camera.focal
    for _ in range(20 if radial else 0):
        flat = bent / (1 + radial * (flat**2).sum(-1, keepdims=True))
    return np.concatenate([flat, np.ones_like(flat[..., :1])], -1) @ camera.camera_from_world[:3, :3]


def photograph(camera, alpha=False, radial=0.0):
    """The scene as uint8 RGB on black, or as straight RGBA. `radial` is the lens's k1."""
    pixels = (np.stack(np.meshgrid(np.arange(3 * camera.width), np.arange(3 * camera.height)), -1) + 0.5) / 3
    _, colours, hit = cast(camera.position, _rays(camera, pixels, radial))
    rgba = np.dstack([colours, hit]).reshape(camera.height, 3, camera.width, 3, 4).mean((1, 3))
    if alpha:
        rgba[..., :3] /= np.maximum(rgba[..., 3:], 1e-9)
    return np.round(255 * rgba[..., : 4 if alpha else 3]).astype(np.uint8)


def seed_points(cameras, count):
    """Points (count, 3) on the surfaces that the cameras see, and their colours."""
    random = np.random.default_rng(0)
    seen = [
        cast(camera.position, _rays(camera, random.random((8 * count + 1, 2)) * (camera.width, camera.height)))
        for camera in cameras[:12]
    ]
    positions, colours, hit = (np.concatenate(part) for part in zip(*seen, strict=True))
    chosen = random.permutation(np.flatnonzero(hit))[:count]
    return positions[chosen], np.round(255 * colours[chosen]).astype(np.uint8)


def _quaternion(rotation):
    """w first: the eigenvector form, which has no special cases."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation
    lower = [
        [xx + yy + zz, 0, 0, 0],
        [zy - yz, xx - yy - zz, 0, 0],
        [xz - zx, xy + yx, yy - xx - zz, 0],
        [yx - xy, xz + zx, yz + zy, zz - xx - yy],
    ]
    return np.linalg.eigh(lower)[1][:, -1]


def write_colmap(folder, frames, positions=(), colours=(), text=False, lens=None, radial=0.0):
    """A model of (name, Camera) pairs, one camera a photo. `lens` is a (model, parameters) to use for all of them."""
    folder.mkdir(parents=True, exist_ok=True)
    cameras, images, points = [], [], []
    for number, (name, camera) in enumerate(frames, 1):
        pinhole = (*camera.focal, *camera.principal_point)
        model, parameters = lens or (("OPENCV", (*pinhole, radial, 0, 0, 0)) if radial else ("PINHOLE", pinhole))
        pose = (number, *_quaternion(camera.camera_from_world[:3, :3]), *camera.camera_from_world[:3, 3], number)
        if text:
            cameras.append(_line(number, model, camera.width, camera.height, *parameters))
            images.append(_line(*pose, name) + _line(1.5, 2.5, -1))
        else:
            values = number, MODEL_IDS[model], camera.width, camera.height, *parameters
            cameras.append(struct.pack(f"<IiQQ{len(parameters)}d", *values))
            images.append(struct.pack("<I7dI", *pose) + name.encode() + struct.pack("<xQ2dq", 1, 1.5, 2.5, -1))
    for number, (position, colour) in enumerate(zip(positions, colours, strict=True), 1):
        values = number, *position, *colour, 0.5
        points.append(_line(*values) if text else struct.pack("<Q3d3BdQ", *values, 0))
    for stem, records in ("cameras", cameras), ("images", images), ("points3D", points):
        header = _line(f"# Number of {stem}:", len(records)) if text else struct.pack("<Q", len(records))
        (folder / f"{stem}.{'txt' if text else 'bin'}").write_bytes(header + b"".join(records))


def _line(*values):
    return (" ".join(map(str, values)) + "\n").encode()


def write_capture(
    folder,
    kind="colmap",
    photos=12,
    size=(64, 48),
    *,
    points=300,
    alpha=False,
    radial=0.0,
    world=None,
    name="{:03}.png",
):
    """Writes images/ and a model of kind "colmap", "colmap-text" or "transforms", and returns the folder.

    The cameras are `orbit(photos, size)`. `world` is a (4, 4) similarity that moves them and the points, `radial` a
    lens's k1 (COLMAP only), and `name` the pattern of the photos' names.
    """
    if kind not in ("colmap", "colmap-text", "transforms") or (radial and kind == "transforms"):
        raise ValueError(f"cannot write a capture of kind {kind!r} with radial={radial}")
    folder, cameras = Path(folder), orbit(photos, size)
    world = np.eye(4) if world is None else np.asarray(world, np.float64)
    positions, colours = seed_points(cameras, points)
    positions = positions @ world[:3, :3].T + world[:3, 3]
    frames = []
    for index, camera in enumerate(cameras):
        photo = folder / "images" / name.format(index)
        photo.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(photograph(camera, alpha, radial)).save(photo, quality=95)
        pose = camera.camera_from_world @ np.linalg.inv(world)
        pose[:3] *= np.cbrt(np.linalg.det(world[:3, :3]))
        frames.append((name.format(index), replace(camera, camera_from_world=pose)))
    if kind == "transforms":
        if points:
            write_points(folder / "points.ply", positions, colours)
        frames = [(f"images/{photo}", camera) for photo, camera in frames]
        write_transforms(folder / "transforms.json", frames, "points.ply" if points else None)
    else:
        write_colmap(folder / "sparse" / "0", frames, positions, colours, kind == "colmap-text", radial=radial)
    return folder
