"""A camera as the kernels take it."""

import numpy as np

from ..splats import Camera
from .source import struct


def view_struct(
    camera: Camera,
    *,
    near: float,
    sh_degree: int,
    antialiased: bool = False,
    background: tuple[float, float, float] = (0.0, 0.0, 0.0),
) -> np.ndarray:
    """One `View`. Splats whose centre is at depth `near` or less are left out."""
    view = np.zeros(1, struct("View").dtype)
    view["rotation"] = camera.camera_from_world[:3, :3]
    view["position"] = camera.position
    view["background"] = background
    view["focal"] = camera.focal
    view["principal_point"] = camera.principal_point
    view["near"] = max(near, 1e-20)  # depths are sorted by their bits, which needs them positive
    view["width"], view["height"] = camera.width, camera.height
    view["sh_degree"] = sh_degree
    view["orthographic"] = camera.orthographic
    view["antialiased"] = antialiased
    return view
