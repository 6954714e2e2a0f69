"""Fits splats to a capture: the loop, recipes, density control, checkpoints and scores.

Modules say `import scipy`, which loads `scipy.spatial` on first use: scoring has no need of it.
"""

from .budget import OutOfMemory
from .evaluation import Score, evaluate
from .refining import draft_for_refining, refining
from .trainer import Figures, Trainer

__all__ = ["Figures", "OutOfMemory", "Score", "Trainer", "draft_for_refining", "evaluate", "refining"]
