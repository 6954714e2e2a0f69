"""A camera's photo as its background."""

import math

import bpy
import numpy as np

from ...formats.survey import Backdrop
from ...splats import Camera
from .. import cameras

# For each EXIF orientation: whether to mirror the photo, and then how many quarter turns to give it, clockwise.
EXIF_TURNS = {
    1: (False, 0),
    2: (True, 0),
    3: (False, 2),
    4: (True, 2),
    5: (True, 3),
    6: (False, 1),
    7: (True, 1),
    8: (False, 3),
}
LEAST_SCALE = 1e-6


def add_background(data: bpy.types.Camera, camera: Camera, photo: Backdrop) -> None:
    """Blender fits the photo into the camera's frame, then scales, turns and moves it."""
    data.show_background_images = True
    background = data.background_images.new()
    background.image = bpy.data.images.load(photo.path)  # Blender reads the pixels only when it draws them
    background.alpha, background.frame_method = 1, "FIT"
    background.use_flip_x, turns = EXIF_TURNS[photo.orientation]
    background.rotation = turns * math.pi / 2

    frame_height = camera.height / camera.width * camera.focal[0] / camera.focal[1]  # all lengths are in frame widths
    width, height = photo.span[0], photo.span[1] * frame_height
    if turns % 2:
        width, height = height, width
    aspect = width / height
    background.image.display_aspect = aspect * photo.stored_size[1] / photo.stored_size[0], 1
    background.scale = width / min(1, frame_height * aspect)
    background.offset = photo.centre[0] - 0.5, (0.5 - photo.centre[1]) * frame_height * aspect


def camera_of_background(
    camera: Camera, background: bpy.types.CameraBackgroundImage, size: tuple[int, int], tallness: float
) -> Camera:
    """The reverse: from the frame's camera to that of a background with this size and shape of pixels."""
    stretch = np.array([1, camera.focal[0] / camera.focal[1]])  # all lengths are in widths of the frame's pixels
    frame, shape = (camera.width, camera.height) * stretch, np.array([size[0], size[1] * tallness])
    fits = {"STRETCH": frame, "FIT": shape * min(frame / shape), "CROP": shape * max(frame / shape)}
    density = size / (fits[background.frame_method] * max(background.scale, LEAST_SCALE))

    span = cameras.sensor_span(background.id_data.sensor_fit, *frame) * min(1, frame[0] / frame[1])
    centre = (
        frame / 2 - camera.principal_point * stretch + span * np.array(background.offset) * (1, -shape[1] / shape[0])
    )
    angle = background.rotation + math.pi * background.use_flip_x  # flipped on both axes is upside down
    unroll = np.eye(4)
    unroll[:2, :2] = (math.cos(angle), math.sin(angle)), (-math.sin(angle), math.cos(angle))
    (fx, fy), (x, y) = camera.focal[0] * density, np.divide(size, 2) - unroll[:2, :2] @ centre * density
    return Camera(*size, (fx, fy), (x, y), unroll @ camera.camera_from_world)
