"""PlayCanvas's SOG: splats as the pixels of lossless WebP images, beside a meta.json or zipped with it."""

from .reading import read_sog
from .writing import write_sog

__all__ = ["read_sog", "write_sog"]
