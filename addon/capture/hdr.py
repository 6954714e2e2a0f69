"""From HLG or PQ in BT.2020 to the 8-bit picture that the same camera would record in SDR.

The curve is fixed, so that a surface has the same colour in every frame.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..splats import Bytes, Floats

HDR_TRANSFERS = {16: "PQ", 18: "HLG"}  # by their codes in H.273, which videos and HEIF photos share
WHITE_NITS = 203  # a white card, by BT.2408
PEAK = 1000 / WHITE_NITS  # HLG's nominal peak, and what phones grade PQ for
HLG_GAMMA = 1.2  # for that peak
SDR_GAMMA = 2.4
KNEE = 0.6  # of white: what is darker stays as it is, and the rest up to PEAK is squeezed in above it
BT2020_LUMINANCE = np.float32([0.2627, 0.6780, 0.0593])
BT709_FROM_BT2020 = np.float32([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
LEVELS = 1 << 16
STRIP_PIXELS = 16_384  # few enough that a strip's arrays stay in the cache


def tone_map(signal: NDArray[np.uint16], transfer: str) -> Bytes:
    """From full-range RGB (height, width, 3), in one of HDR_TRANSFERS."""
    pixels = np.empty(signal.shape, np.uint8)
    step = max(1, STRIP_PIXELS // signal.shape[1])
    for top in range(0, len(signal), step):
        wide = _light_of_levels(transfer).take(signal[top : top + step]).reshape(-1, 3).T
        light = BT709_FROM_BT2020 @ wide
        # One gain for a pixel's three channels keeps its hue.
        gain = PEAK * (BT2020_LUMINANCE @ wide) ** (HLG_GAMMA - 1) if transfer == "HLG" else 1
        gain = gain * _squeeze(gain * light.max(0))
        levels = (light * (gain * (LEVELS - 1))).clip(0, LEVELS - 1).astype(np.intp)
        for channel, plane in enumerate(_sdr_of_levels().take(levels)):
            pixels[top : top + step, :, channel] = plane.reshape(-1, signal.shape[1])
    return pixels


def _squeeze(brightest: Floats) -> Floats:
    """The gain that leaves KNEE where it is, with the same slope, and takes PEAK to 1."""
    brightest = brightest.clip(KNEE, None)
    above, top = (brightest - KNEE) / (1 - KNEE), (PEAK - KNEE) / (1 - KNEE)
    gain: Floats = (KNEE + (1 - KNEE) * above * (1 + above / top**2) / (1 + above)).clip(None, 1) / brightest
    return gain


@cache
def _light_of_levels(transfer: str) -> Floats:
    """By BT.2100. For HLG the scene's light, from 0 to 1; for PQ the display's, with white at 1."""
    signal = np.linspace(0, 1, LEVELS)
    if transfer == "HLG":
        light = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    else:
        root = signal ** (32 / 2523)
        light = 10_000 / WHITE_NITS * ((root - 107 / 128).clip(0) / (2413 / 128 - 299 / 16 * root)) ** (8192 / 1305)
    return light.astype(np.float32)


@cache
def _sdr_of_levels() -> Bytes:
    return np.round(255 * np.linspace(0, 1, LEVELS) ** (1 / SDR_GAMMA)).astype(np.uint8)
