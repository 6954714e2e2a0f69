"""Niantic's SPZ. Versions 1 to 4 are read, and 3 is written, since every reader takes it."""

from .reading import read_spz, unpack_spz
from .writing import write_spz

__all__ = ["read_spz", "unpack_spz", "write_spz"]
