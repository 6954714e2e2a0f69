"""Exposure, white balance and saturation."""

from dataclasses import replace

import numpy as np

from .arrays import Floats
from .blocks import blocks
from .splats import SH_CONSTANT, Splats

LUMINANCE = np.array([0.2126, 0.7152, 0.0722])  # Rec. 709
SRGB_POWER = 2.4
ROWS = 1024  # at once: too few for BLAS to start threads, which cost more than they give here


def graded(
    splats: Splats, exposure: float = 0.0, temperature: float = 0.0, tint: float = 0.0, saturation: float = 1.0
) -> Splats:
    """The splats in another light. White balance keeps the luminance of grey.

    `exposure` is in stops of linear light. `temperature` is the stops by which red gains on blue, so positive is
    warmer, and `tint` those by which both gain on green; -1 to 1 covers ordinary casts. `saturation` 0 is grey.
    """
    balance = np.exp2([temperature / 2, -tint, -temperature / 2])
    gains = (2**exposure * balance / (balance @ LUMINANCE)).astype(np.float32)
    mixing = (saturation * np.eye(3) + (1 - saturation) * LUMINANCE[:, None]).astype(np.float32)

    # Above its short toe the sRGB curve turns a gain into a straight line, whose slope is what the higher bands take.
    slopes = gains ** (1 / SRGB_POWER)
    harmonics = np.empty(splats.harmonics.shape, np.float32)
    for block in blocks(len(splats), ROWS):
        before, after = splats.harmonics[block], harmonics[block]
        np.matmul(before.reshape(-1, 3), slopes[:, None] * mixing, out=after.reshape(-1, 3))
        colours = 0.5 + SH_CONSTANT * before[:, 0]
        colours = srgb_from_linear(gains * linear_from_srgb(colours.clip(0))) + slopes * colours.clip(None, 0)
        after[:, 0] = (colours @ mixing - 0.5) / SH_CONSTANT
    return replace(splats, harmonics=harmonics)


def linear_from_srgb(srgb: Floats) -> Floats:
    curve = ((np.maximum(srgb, 0) + 0.055) / 1.055) ** SRGB_POWER
    return np.asarray(np.where(srgb <= 0.04045, srgb / 12.92, curve), np.float32)


def srgb_from_linear(linear: Floats) -> Floats:
    curve = 1.055 * np.maximum(linear, 0) ** (1 / SRGB_POWER) - 0.055
    return np.asarray(np.where(linear <= 0.0031308, linear * 12.92, curve), np.float32)
