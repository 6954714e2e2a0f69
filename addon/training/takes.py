"""Several runs on one capture, put together. Their guesses between the photos differ, and so average out."""

import torch

from ..raster.table import OPACITY_LOGIT


def faded(rows: torch.Tensor, takes: int) -> torch.Tensor:
    """The parameters (n, fields) of finished takes, with opacities that give each an equal part in the picture."""
    result = rows.clone()
    result[:, OPACITY_LOGIT] = (rows[:, OPACITY_LOGIT].sigmoid() / takes).logit(1e-7)
    return result
