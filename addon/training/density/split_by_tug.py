"""Density control for short runs: split what pixels tug apart, and drop what shows least."""

import math
from dataclasses import dataclass
from typing import ClassVar

import torch

from ...raster.table import LOG_SCALE, OPACITY_LOGIT, POSITION, ROTATION
from ..model import Model
from .strategy import Moment, rotated, statistic

SHORTEST_INTERVAL = 10
SMALLEST_BUDGET = 2000  # so few splats cost next to nothing


@dataclass(frozen=True)
class SplitByTug:
    """The budget counts the splats that a view sees, so it follows the photos' size and the scene's by itself."""

    needs_tug: ClassVar[bool] = True
    rounds: int = 30
    until: float = 0.8  # of the run
    tug_threshold: float = 0.45  # in the pixels of the moment, so small pictures keep the splats few
    seen_per_pixel: float = 0.25  # the budget at the last round; it rises evenly from nothing
    most_growth: float = 0.4  # in one round
    churn: float = 0.02  # the share that is dropped each round, to make room where it does more
    least_opacity: float = 0.005
    # The two halves of a splat, relative to it: nearly the same picture, so that a split needs no recovery.
    offset: float = 0.8
    length: float = 0.6
    width: float = 0.85
    opacity: float = 0.8

    def schedule(self, total_steps: int) -> range:
        last = int(self.until * total_steps)
        interval = max(SHORTEST_INTERVAL, last // self.rounds)
        return range(interval, last + 1, interval)

    def apply(self, model: Model, moment: Moment) -> None:
        self._split(model, *self._choose(model, moment))

    def _choose(self, model: Model, moment: Moment) -> tuple[torch.Tensor, torch.Tensor]:
        """The splats that stay whole, and those that are split."""
        views = statistic(model, "VIEWS_SEEN")
        kept = self._worth_keeping(model, views)
        tug = (statistic(model, "TUG") / views).nan_to_num(0, 0) * kept
        strongest = tug.topk(self._room(views, int(kept.sum()), moment), sorted=False)
        parents = strongest.indices[strongest.values > self.tug_threshold].sort().values
        return kept.index_fill_(0, parents, False).nonzero()[:, 0].int(), parents.int()

    def _worth_keeping(self, model: Model, views: torch.Tensor) -> torch.Tensor:
        kept = model.parameters.rows(OPACITY_LOGIT)[:, 0].sigmoid() >= self.least_opacity
        # A splat that no view has shown lately may be in a part of the scene that few photos see.
        shown = torch.where(views > 0, statistic(model, "PEAK_WEIGHT"), torch.inf)
        dropped = int(self.churn * int(views.count_nonzero()))
        return kept.index_fill_(0, shown.topk(dropped, largest=False, sorted=False).indices, False)

    def _room(self, views: torch.Tensor, kept: int, moment: Moment) -> int:
        schedule, count = self.schedule(moment.total_steps), len(views)
        seen_share = max(1.0, float(views.sum()) / schedule.step) / max(1, count)
        budget = self.seen_per_pixel * moment.pixels / seen_share * min(1, 0.1 + moment.step / schedule[-1])
        room = max(self.churn * count, min(max(budget, SMALLEST_BUDGET) - kept, self.most_growth * count))
        return max(0, min(int(room), moment.most_splats - kept))

    def _split(self, model: Model, whole: torch.Tensor, parents: torch.Tensor) -> None:
        """Each parent becomes two, along its longest axis."""
        fields = (POSITION, LOG_SCALE, ROTATION, OPACITY_LOGIT)
        positions, log_scales, rotations, logits = (model.parameters.read(parents, field) for field in fields)
        longest = log_scales.argmax(1, keepdim=True) == torch.arange(3, device=parents.device)
        shift = rotated(rotations, self.offset * longest * log_scales.exp())
        log_scales += torch.where(longest, math.log(self.length), math.log(self.width))

        sources = torch.cat([whole, parents, parents])
        fresh = torch.arange(len(sources), device=sources.device) >= len(whole)
        halves = model.rebuild(sources, fresh)[len(whole) :]
        model.parameters.write(halves, POSITION, torch.cat([positions + shift, positions - shift]))
        model.parameters.write(halves, LOG_SCALE, log_scales.repeat(2, 1))
        model.parameters.write(halves, OPACITY_LOGIT, (self.opacity * logits.sigmoid()).logit(1e-6).repeat(2, 1))
