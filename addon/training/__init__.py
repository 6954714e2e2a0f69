"""Fits splats to a capture: the loop, recipes, density control, checkpoints and scores."""

from .evaluation import Score, evaluate
from .refining import refining
from .trainer import Figures, OutOfMemory, Trainer

__all__ = ["Figures", "OutOfMemory", "Score", "Trainer", "evaluate", "refining"]
