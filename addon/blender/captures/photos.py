"""A camera's photo as its background, and flipping between that and the splat."""

import math

import bpy

from ...formats.survey import Backdrop
from ...splats import Camera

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


def show(cameras: list[bpy.types.Object], shown: bool) -> None:
    """A photo goes in front, or the world would cover it in a rendered viewport."""
    for camera in cameras:
        if camera.data.show_background_images != shown:
            camera.data.show_background_images = shown
            for background in camera.data.background_images[:1]:
                background.display_depth = "FRONT"


def is_shown(camera: bpy.types.Object) -> bool:
    return bool(camera.type == "CAMERA" and camera.data.show_background_images and camera.data.background_images)
