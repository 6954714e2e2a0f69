"""Density control: more splats where the photos ask for detail, and none where they add nothing."""

from .clone_and_split import CloneAndSplit
from .split_by_tug import SplitByTug
from .strategy import Moment, Strategy

__all__ = ["CloneAndSplit", "Moment", "SplitByTug", "Strategy"]
