"""Density control: more splats where the photos ask for detail, and none where they add nothing."""

import math

import torch

from ..raster.source import constant
from ..raster.table import LOG_SCALE, OPACITY_LOGIT, POSITION, ROTATION
from .model import Model
from .recipe import Recipe

SPLIT_SHRINKAGE = 1.6


def grow_and_prune(
    model: Model, recipe: Recipe, step: int, extent: float, most_splats: int, random: torch.Generator
) -> None:
    """Clones small splats that are pulled hard, splits large ones, and drops the faint and the huge."""
    assert model.statistics
    statistics = model.statistics.rows()
    pull = statistics[:, constant("PULL")] / statistics[:, constant("VIEWS_SEEN")].clamp(min=1)
    size = model.parameters.rows(LOG_SCALE).amax(1).exp() / extent
    kept = model.parameters.rows(OPACITY_LOGIT)[:, 0].sigmoid() >= recipe.least_opacity
    grown = pull >= recipe.pull_threshold
    split = grown & (size > recipe.largest_cloned)
    if step > recipe.reset_interval:
        kept &= torch.where(split, size / SPLIT_SHRINKAGE, size) <= recipe.largest_kept

    survivors, parents = kept.nonzero()[:, 0], (grown & kept).nonzero()[:, 0]
    room = max(0, most_splats - len(survivors))
    if len(parents) > room:
        parents = parents[pull[parents].topk(room).indices]
    split &= torch.zeros_like(split).index_fill_(0, parents, True)

    # A clone keeps its original. A split splat and its copy both become halves.
    sources = torch.cat([survivors, parents])
    halves = split[sources]
    positions, log_scales = sample_halves(model, sources[halves], random)
    places = model.rebuild(
        sources, fresh=halves | (torch.arange(len(sources), device=sources.device) >= len(survivors))
    )
    model.parameters.write(places[halves], POSITION, positions)
    model.parameters.write(places[halves], LOG_SCALE, log_scales)


def sample_halves(model: Model, parents: torch.Tensor, random: torch.Generator) -> tuple[torch.Tensor, torch.Tensor]:
    """A position drawn from each parent's Gaussian, and its reduced log scale."""
    positions, log_scales, rotations = (model.parameters.read(parents, f) for f in (POSITION, LOG_SCALE, ROTATION))
    offsets = log_scales.exp() * torch.randn(len(parents), 3, generator=random).to(parents.device)
    return positions + rotated(rotations, offsets), log_scales - math.log(SPLIT_SHRINKAGE)


def rotated(quaternions: torch.Tensor, vectors: torch.Tensor) -> torch.Tensor:
    real, imaginary = torch.nn.functional.normalize(quaternions).tensor_split([1], dim=1)
    return vectors + 2 * torch.cross(imaginary, torch.cross(imaginary, vectors, dim=1) + real * vectors, dim=1)


def reset_opacity(model: Model, ceiling: float) -> None:
    """Splats that are needed become opaque again; floaters do not, and are pruned."""
    model.parameters.values[:, OPACITY_LOGIT].clamp_(max=math.log(ceiling / (1 - ceiling)))
    if model.moments:
        model.moments.values[:, OPACITY_LOGIT] = 0
