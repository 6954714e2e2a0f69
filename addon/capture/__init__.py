"""Finding and reading captures: photos, their cameras and seed points. Neither torch nor pycolmap is loaded."""

from .capture import Capture, View
from .photos import Photo, load_photo, photo_camera
from .reading import read_capture

__all__ = ["Capture", "Photo", "View", "load_photo", "photo_camera", "read_capture"]
