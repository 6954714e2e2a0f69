"""Training an edited splat further, without what was cut away growing back.

The photos still show those parts. A draft of the whole scene says where: its splats that lie away from the edited ones
stand in for what was removed. Wherever they would show, the photo is painted over with the edited splat as it is.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy
import torch

from ..capture import Capture
from ..errors import InputError
from ..raster import Device, Renderer
from ..raster.photo import DevicePhoto
from ..raster.table import HIGHEST_KERNEL_DEGREE
from ..settings import TrainSettings
from ..splats import SH_CONSTANT, Camera, Splats
from ..splats.subsets import subset
from ..splats.transform import joined
from .presets import draft_settings_for
from .recipe import NEAR_PER_EXTENT
from .trainer import Start, Trainer

REACH = 1.5  # of an edited splat, in its largest deviation
REMOVED_WEIGHT = 0.25  # of a pixel, from which it counts as showing removed parts
MARGIN = 0.005  # of a photo's longer side: the draft's outlines are rough
WIDEST_HOLE = 0.02  # likewise. Narrower gaps in the edited splat are filled from the photos
VIEWS_CHECKED = 12
CHECKED_SIDE = 128  # in pixels
LEAST_TRUSTED = 1e-3  # of the pixels, or the splat is not this capture's


def draft_for_refining(
    capture: Capture, settings: TrainSettings, device: Device, progress: Callable[[int, int], None], seed: int = 0
) -> Splats:
    views, _ = capture.split(settings.holdout)
    quick = draft_settings_for(settings, len(views), device.memory.type == "cuda")
    trainer = Trainer(capture, replace(quick, seed=seed), device)
    while trainer.step < trainer.total_steps:
        trainer.advance()
        progress(trainer.step, trainer.total_steps)
    return trainer.splats()


def refining(edited: Splats, draft: Splats, capture: Capture, settings: TrainSettings, device: Device) -> Trainer:
    """`edited` is in the capture's coordinates. It keeps its SH degree, and its count unless the settings give one."""
    shift = (edited.origin - capture.origin).astype(np.float32)
    edited = replace(edited, positions=edited.positions + shift, origin=np.zeros(3))
    retoucher = Retoucher(edited, draft, capture.extent, device)
    cameras = [view.camera.relative_to(capture.origin) for view in capture.views]
    some = [camera.resized(CHECKED_SIDE, CHECKED_SIDE) for camera in cameras[:: 1 + len(cameras) // VIEWS_CHECKED]]
    if max(float(retoucher.trusted(camera).float().mean()) for camera in some) < LEAST_TRUSTED:
        raise InputError(f"{capture.source}: the splat to refine does not line up with these photos")
    settings = replace(
        settings,
        sh_degree=min(edited.sh_degree, HIGHEST_KERNEL_DEGREE),
        antialiased=edited.antialiased,
        max_splats=settings.max_splats or len(edited),
    )
    return Trainer(capture, settings, device, start=Start(edited, retoucher.retouch))


class Retoucher:
    """Paints the edited splat over a photo, wherever the photo shows something that the splat no longer has."""

    def __init__(self, edited: Splats, draft: Splats, extent: float, device: Device) -> None:
        self._device, self._near = device, NEAR_PER_EXTENT * extent
        self._edited = Renderer(edited, device)
        self._removed = Renderer(_removed_in_white(edited, draft), device)

    def trusted(self, camera: Camera) -> torch.Tensor:
        """The pixels that show the edited splat and nothing else."""
        picture, side = self._removed.render(camera, self._near), max(camera.width, camera.height)
        removed = (picture.colour[..., 0] > REMOVED_WEIGHT).float()
        return (_blurred(removed, MARGIN * side) < 0.01) & (_blurred(picture.alpha, WIDEST_HOLE * side) > 0.5)

    def retouch(self, photo: DevicePhoto, camera: Camera) -> DevicePhoto:
        picture = self._edited.render(camera, self._near)
        straight = picture.colour.permute(2, 0, 1) / picture.alpha.clamp(min=1e-3)
        as_it_is = (255 * torch.cat([straight, picture.alpha[None]])).round().clamp(0, 255).byte()
        planes = photo.planes
        if not photo.has_alpha:
            planes = torch.cat([planes[:3], torch.full_like(planes[:1], 255), planes[3:]])
        chosen = torch.where(self.trusted(camera), planes[:4], as_it_is)
        return DevicePhoto(torch.cat([chosen, planes[4:]]), True, self._device)


def _removed_in_white(edited: Splats, draft: Splats) -> Splats:
    """The edited splats in black, and in white those of the draft that touch none of them."""
    distances, nearest = scipy.spatial.KDTree(edited.positions, balanced_tree=False).query(draft.positions, workers=-1)
    removed = distances > np.median(draft.scales, axis=1) + REACH * edited.scales.max(1)[nearest]
    return joined([_painted(edited, 0), _painted(subset(draft, removed), 1)])


def _painted(splats: Splats, level: float) -> Splats:
    harmonics = np.full((len(splats), 1, 3), (level - 0.5) / SH_CONSTANT, np.float32)
    return replace(splats, harmonics=harmonics, origin=np.zeros(3))


def _blurred(plane: torch.Tensor, radius: float) -> torch.Tensor:
    """The mean over a square, or over the part of it that is in the picture."""
    return _row_means(_row_means(plane, round(radius)).T, round(radius)).T


def _row_means(plane: torch.Tensor, reach: int) -> torch.Tensor:
    """From running sums, so a wide reach costs no more."""

    def window_sums(rows: torch.Tensor) -> torch.Tensor:
        sums = torch.nn.functional.pad(rows, (reach + 1, reach)).cumsum_(1)
        return sums[:, 2 * reach + 1 :] - sums[:, : plane.shape[1]]

    return window_sums(plane) / window_sums(torch.ones_like(plane[:1]))
