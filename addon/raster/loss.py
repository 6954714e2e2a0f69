"""The buffers and launches of the L1 and SSIM loss."""

from dataclasses import dataclass, replace

import numpy as np

from .canvas import Canvas
from .launch import Launch, Structs
from .photo import DevicePhoto
from .source import constant, struct

MARGIN = constant("WINDOW_RADIUS")


def step_structs(photos: list[DevicePhoto]) -> np.ndarray:
    """A `Step` for each photo, taken as it is. The caller fills in the camera and the rates."""
    steps = np.zeros(len(photos), struct("Step").dtype)
    steps["slot"], steps["photo"] = range(len(photos)), [photo.struct for photo in photos]
    steps["view"]["height"], steps["view"]["width"] = np.transpose([photo.planes.shape[1:] for photo in photos])
    steps["exposure"]["gain"] = 1
    return steps


@dataclass(frozen=True)
class Errors:
    """Means over the values of each picture."""

    absolute: np.ndarray  # (pictures,)
    squared: np.ndarray  # (pictures,)
    similarity: np.ndarray  # (pictures,), the SSIM
    brightness: np.ndarray  # (pictures, channel, 3), and
    excess: np.ndarray  # (pictures, channel, 2): see BRIGHTNESS and EXCESS in kernels/loss.cu

    @property
    def psnr(self) -> np.ndarray:
        return -10 * np.log10(np.maximum(self.squared, 1e-10))

    def over_share(self, share: float | np.ndarray) -> "Errors":
        """The means over the share of the pixels that a mask keeps. The others count as perfect matches."""
        return replace(
            self,
            absolute=self.absolute / share,
            squared=self.squared / share,
            similarity=1 - (1 - self.similarity) / share,
        )


class Loss:
    """Compares a canvas with the photo of a `Step`, and adds the errors up in the step's slot."""

    def __init__(self, canvas: Canvas, step: Structs, slots: int, ssim_weight: float) -> None:
        device = canvas.device
        columns, rows = device.groups(canvas.width + MARGIN), canvas.height + MARGIN
        patch_height, lanes = device.grain.patch_height, device.shape.lanes
        self._patches = 3 * columns * -(-rows // patch_height)
        self._sums = device.zeros(slots, 3, constant("RECORD_SIZE"))
        # The margin to the left is a whole set of lanes wide, which keeps rows aligned.
        working = device.zeros(3 * constant("WORKING_PLANES"), rows + 2 * MARGIN, (columns + 2) * lanes)
        self._arguments = {
            "step": step,
            "picture": canvas.picture,
            "picture_gradient": canvas.gradient,
            "strides": canvas.strides,
            "working": working.flatten()[MARGIN * working.stride(1) + lanes :],
            "working_strides": {"row": working.stride(1), "plane": working.stride(0)},
            "patch_height": patch_height,
            "ssim_weight": ssim_weight,
            "sums": self._sums,
        }

    def forward(self, counts: Structs) -> list[Launch]:
        return [
            Launch(name, self._patches, counts=counts, **self._arguments) for name in ("pair_pixels", "score_pixels")
        ]

    def backward(self, counts: Structs) -> Launch:
        return Launch("loss_gradient", self._patches, counts=counts, **self._arguments)

    def errors(self, views: np.ndarray) -> Errors:
        """Waits for the device. `views` are the `View`s of the first slots."""
        means = self._sums[: len(views)].cpu().numpy() / (3.0 * views["width"] * views["height"])[:, None, None]
        return Errors(
            absolute=means[..., constant("ABSOLUTE_ERROR")].sum(1),
            squared=means[..., constant("SQUARED_ERROR")].sum(1),
            similarity=means[..., constant("SIMILARITY")].sum(1),
            brightness=means[..., constant("BRIGHTNESS") : constant("EXCESS")],
            excess=means[..., constant("EXCESS") : constant("SUMS")],
        )

    def clear(self) -> None:
        self._sums.zero_()
