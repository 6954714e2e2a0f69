"""Photos whose poses can really be solved: synthetic.py's scene with a grain on it, from a walk around it.

No pycolmap is imported, so this is safe beside bpy.
"""

from pathlib import Path

import numpy as np
from PIL import Image

from splatsmith.addon.splats import Camera
from splatsmith.tests.synthetic import cast, looking_at

SIZE = 256, 192
STEP = np.radians(10)
WAVES = 48


def walk(count=10, size=SIZE):
    """Cameras on an arc around the scene. They bob and glance about, without which no focal length could be found."""
    width, height = size
    cameras = []
    for index in range(count):
        eye = np.array([2.2 * np.cos(index * STEP), 2.2 * np.sin(index * STEP), 2.2 + 0.3 * np.sin(1.3 * index)])
        target = 0.25 * np.sin(2.1 * index), 0.25 * np.cos(1.7 * index), 0.1
        cameras.append(Camera(*size, (1.0 * max(size),) * 2, (width / 2, height / 2), looking_at(eye, target)))
    return cameras


def photograph(camera, seed=0):
    """As uint8 RGB on black. Scenes of different seeds have no detail in common."""
    pixels = np.stack(np.meshgrid(np.arange(camera.width), np.arange(camera.height)), -1) + 0.5
    rays = np.dstack([(pixels - camera.principal_point) / camera.focal, np.ones(pixels.shape[:2])])
    places, colours, hit = cast(camera.position, rays @ camera.camera_from_world[:3, :3])
    random = np.random.default_rng(seed)
    waves, phases = random.normal(0, 22, (3, WAVES)), random.uniform(0, 2 * np.pi, WAVES)
    grain = np.sin((places[hit] @ waves + phases).astype(np.float32)).sum(1) / np.sqrt(WAVES)
    colours[hit] = (0.3 + 0.7 * colours[hit]) * (0.6 + 0.4 * np.tanh(grain))[:, None]
    return np.round(255 * colours).astype(np.uint8)


def frames(count=10, size=SIZE):
    """The pictures of `walk(count, size)`, as arrays (height, width, 3)."""
    return [photograph(camera) for camera in walk(count, size)]


def write_photos(folder, count=10, size=SIZE, name="{:03}.jpg"):
    """Writes `frames(count, size)` and no model, and returns the folder."""
    for index, frame in enumerate(frames(count, size)):
        photo = Path(folder, name.format(index))
        photo.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(frame).save(photo, quality=95)
    return Path(folder)


def write_video(path, count=10):
    import av

    with av.open(path, "w") as video:
        stream = video.add_stream("mpeg4", 2, {"b": "4M"}, width=SIZE[0], height=SIZE[1])
        for frame in frames(count):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(frame)))
        video.mux(stream.encode())
    return path
