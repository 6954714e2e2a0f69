"""Keeping NaN out of results and checkpoints. A step pays nothing for it: its errors are read in any case."""

import numpy as np
import torch

from ..formats.values import LOG_SCALE_LIMIT
from ..raster.loss import Errors
from ..raster.table import LOG_SCALE, Table

MOST_BROKEN_SHARE = 0.01


class Diverged(Exception):
    """The model is spoilt. Training can only go on from an earlier state."""


def check_errors(errors: Errors) -> None:
    """Every step counts: the splats that a NaN has reached are no longer drawn, so later losses look well again."""
    if not all(np.isfinite(values).all() for values in vars(errors).values()):
        raise Diverged("the loss is not a number")


def sound_splats(parameters: Table) -> torch.Tensor | slice:
    """An index of the splats worth keeping. A stray broken one is not drawn, and so has done no harm to the others."""
    values = parameters.values
    sound = values.sum(1).isfinite() & (values[:, LOG_SCALE].amax(1) < LOG_SCALE_LIMIT)
    sound = sound.flatten()[: parameters.count]
    broken = parameters.count - int(sound.count_nonzero())
    if broken > MOST_BROKEN_SHARE * parameters.count:
        raise Diverged(f"{broken:,} of {parameters.count:,} splats are not finite")
    return sound if broken else slice(None)


def sound_rows(parameters: Table) -> torch.Tensor:
    parameters = parameters.on_host()
    return parameters.rows()[sound_splats(parameters)]


def without_broken(parameters: Table) -> Table:
    """On the host, since the device's memory may be full."""
    parameters = parameters.on_host()
    if isinstance(sound := sound_splats(parameters), slice):
        return parameters
    rows = parameters.rows()[sound]
    return Table(rows[..., None], len(rows))
