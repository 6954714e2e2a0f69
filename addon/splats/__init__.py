"""The values that everything else passes around. NumPy only."""

from .arrays import Bytes, Doubles, Floats
from .camera import Camera
from .splats import SH_CONSTANT, Splats

__all__ = ["SH_CONSTANT", "Bytes", "Camera", "Doubles", "Floats", "Splats"]
