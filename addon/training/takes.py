"""Several runs on one capture, put together. Their guesses between the photos differ, and so average out."""

import torch

from ..raster.table import OPACITY_LOGIT


def merged(rows: torch.Tensor, takes: int) -> torch.Tensor:
    """The parameters (n, fields) of finished takes, faded so that each has an equal part in the picture."""
    faded = rows.clone()
    faded[:, OPACITY_LOGIT] = (rows[:, OPACITY_LOGIT].sigmoid() / takes).logit(1e-7)
    return faded
