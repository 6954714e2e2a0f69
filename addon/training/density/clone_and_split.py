"""The paper's density control."""

import math
from dataclasses import dataclass
from typing import ClassVar

import torch

from ...raster.table import LOG_SCALE, OPACITY_LOGIT, POSITION, ROTATION
from ..model import Model
from .strategy import Moment, rotated, statistic


@dataclass(frozen=True)
class CloneAndSplit:
    """Clones small splats that are pulled hard and splits large ones. Sizes are in units of the capture's extent."""

    needs_tug: ClassVar[bool] = False
    after: int = 500
    before: int = 15_000
    interval: int = 100
    pull_threshold: float = 2e-4
    largest_cloned: float = 0.01
    split_shrinkage: float = 1.6
    least_opacity: float = 0.005
    largest_kept: float = 0.1  # after the first opacity reset
    reset_interval: int = 3000
    reset_opacity: float = 0.01

    def schedule(self, total_steps: int) -> range:
        return range(self.after + self.interval, min(self.before, total_steps), self.interval)

    def apply(self, model: Model, moment: Moment) -> None:
        survivors, parents, split = self._choose(model, moment)
        # A clone keeps its original. A split splat and its copy both become halves.
        sources = torch.cat([survivors, parents])
        halves = split[sources]
        positions, log_scales = self._halve(model, sources[halves], moment)
        copies = torch.arange(len(sources), device=sources.device) >= len(survivors)
        places = model.rebuild(sources, fresh=halves | copies)
        model.parameters.write(places[halves], POSITION, positions)
        model.parameters.write(places[halves], LOG_SCALE, log_scales)
        if moment.step % self.reset_interval == 0:
            self._reset_opacity(model)

    def _choose(self, model: Model, moment: Moment) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The splats that stay, those that get a copy, and for every splat whether it is split."""
        pull = statistic(model, "PULL") / statistic(model, "VIEWS_SEEN").clamp(min=1)
        size = model.parameters.rows(LOG_SCALE).amax(1).exp() / moment.extent
        kept = model.parameters.rows(OPACITY_LOGIT)[:, 0].sigmoid() >= self.least_opacity
        grown = pull >= self.pull_threshold
        split = grown & (size > self.largest_cloned)
        if moment.step > self.reset_interval:
            kept &= torch.where(split, size / self.split_shrinkage, size) <= self.largest_kept

        survivors, parents = kept.nonzero()[:, 0], (grown & kept).nonzero()[:, 0]
        room = max(0, moment.most_splats - len(survivors))
        if len(parents) > room:
            parents = parents[pull[parents].topk(room).indices]
        return survivors, parents, split & torch.zeros_like(split).index_fill_(0, parents, True)

    def _halve(self, model: Model, parents: torch.Tensor, moment: Moment) -> tuple[torch.Tensor, torch.Tensor]:
        """A position drawn from each parent's Gaussian, and its reduced log scale."""
        positions, log_scales, rotations = (model.parameters.read(parents, f) for f in (POSITION, LOG_SCALE, ROTATION))
        random = torch.Generator().manual_seed(moment.seed * 1_000_003 + moment.step)
        offsets = log_scales.exp() * torch.randn(len(parents), 3, generator=random).to(parents.device)
        return positions + rotated(rotations, offsets), log_scales - math.log(self.split_shrinkage)

    def _reset_opacity(self, model: Model) -> None:
        """Splats that are needed become opaque again; floaters do not, and are pruned."""
        model.parameters.values[:, OPACITY_LOGIT].clamp_(max=math.log(self.reset_opacity / (1 - self.reset_opacity)))
        if model.moments:
            model.moments.values[:, OPACITY_LOGIT] = 0
