"""glTF and GLB with KHR_gaussian_splatting."""

from .reading import read_gltf
from .writing import write_gltf

__all__ = ["read_gltf", "write_gltf"]
