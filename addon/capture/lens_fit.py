"""From a view back to a lens that other programs know.

A view holds any lens as a warp, whether it came from COLMAP or from Blender's tracker and whatever was edited since.
OpenCV's models are linear in their terms, so one least-squares fit finds the lens, or shows that none of them is it.
"""

from collections.abc import Sequence

import numpy as np

from ..formats.lens import Lens
from ..splats import Doubles
from .capture import View
from .warps import LensWarp

PLAIN_MODELS = ("OPENCV", "FULL_OPENCV")  # the second for its k3 alone
FISHEYE_MODELS = ("OPENCV_FISHEYE",)
SAMPLES = np.linspace(-1, 1, 17)  # along each side of the view
EXACT = 3e-7  # of the photo's size: all that a warp keeps
TOLERANCE = 0.1  # in pixels of the photo
ITERATIONS = 20


def lens_of(view: View, size: tuple[int, int], models: Sequence[str]) -> Lens | None:
    """The lens of the view's photo, which has this size: a pinhole, or else the first exact or the best of `models`."""
    if view.warp is None:
        return Lens.of_pinhole(view.camera.resized(*size))
    if not isinstance(view.warp, LensWarp):
        return None
    camera, places = view.camera, view.warp.places(SAMPLES, SAMPLES).reshape(2, -1).T
    pixels = (np.stack(np.meshgrid(SAMPLES, SAMPLES), -1).reshape(-1, 2) + 1) / 2 * (camera.width, camera.height)
    seen = ((places >= 0) & (places <= 1)).all(1)
    if seen.mean() < 0.25:
        return None
    rays = ((pixels - camera.principal_point) / camera.focal)[seen]
    fits = [_fit(model, rays, places[seen] * size) for model in models]
    error, model, parameters = min(fits, key=lambda fit: max(fit[0], EXACT * max(size)))
    return Lens(model, *size, parameters) if error < TOLERANCE else None


def _fit(model: str, rays: Doubles, pixels: Doubles) -> tuple[float, str, tuple[float, ...]]:
    """Gauss-Newton on pixels = centre + focal * (plain + terms @ coefficients). Returns the largest error first."""
    plain, terms = _terms(model, rays)
    axes = np.broadcast_to(np.eye(2), (len(rays), 2, 2))
    values = np.r_[np.ptp(pixels, axis=0) / np.ptp(plain, axis=0), np.zeros(2 + terms.shape[2])]
    for _ in range(ITERATIONS):
        focal, centre, bent = values[:2], values[2:4], plain + terms @ values[4:]
        errors = pixels - centre - focal * bent
        slopes = np.concatenate([axes * bent[..., None], axes, focal[:, None] * terms], axis=2)
        step = np.linalg.lstsq(slopes.reshape(errors.size, -1), errors.ravel())[0]
        values = values + step
        if np.abs(step).max() < 1e-9:
            break
    unused = (0.0,) * 3 if model == "FULL_OPENCV" else ()
    return float(np.abs(errors).max()), model, (*(values.round(10) + 0.0).tolist(), *unused)


def _terms(model: str, rays: Doubles) -> tuple[Doubles, Doubles]:
    """The picture (n, 2) with all coefficients at zero, and what each adds (n, 2, k), in COLMAP's order."""
    squares = (rays**2).sum(1, keepdims=True)
    if model in FISHEYE_MODELS:
        angles = np.arctan(np.sqrt(squares))
        plain = rays * np.cos(angles) / np.sinc(angles / np.pi)  # angle / tan(angle), also on the axis
        return plain, np.stack([plain * angles**power for power in (2, 4, 6, 8)], -1)
    tangential = [2 * rays * rays[:, [axis]] + squares * np.eye(2)[axis] for axis in (1, 0)]
    sixth = [rays * squares**3] if model == "FULL_OPENCV" else []
    return rays, np.stack([rays * squares, rays * squares**2, *tangential, *sixth], -1)
