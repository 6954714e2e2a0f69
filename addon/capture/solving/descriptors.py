"""Comparing SIFT descriptors by matrix products: feature with feature, and photo with photo."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...splats import Floats

type Matches = NDArray[np.uint32]  # (n, 2): a feature of the first photo, and one of the second

DIMENSIONS = 48  # of SIFT's 128: the leading principal components
WORDS = 64
SAMPLES = 30_000
CLUSTERING_ROUNDS = 6
BLOCK = 128  # rows of likenesses at a time, so that they stay in the cache
MOST_RATIO = 0.8  # of the nearest distance to the second nearest


class Descriptors:
    """Every photo's descriptors, kept in files. The axes and the vocabulary are learnt from these very photos."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._files = files
        random, each = np.random.default_rng(0), 1 + SAMPLES // len(files)
        samples = np.concatenate([random.permutation(np.load(file))[:each] for file in files]).astype(np.float32)
        self._mean = samples.mean(0)
        self._axes = np.linalg.eigh(np.cov(samples.T))[1][:, -DIMENSIONS:].astype(np.float32)
        samples = _unit((samples - self._mean) @ self._axes)
        self._words = random.choice(samples, WORDS)
        for _ in range(CLUSTERING_ROUNDS):
            self._words = _unit(self._members(samples).T @ samples)

    def of(self, photo: int) -> Floats:
        """(features, DIMENSIONS), each of unit length."""
        return _unit((np.load(self._files[photo]) - self._mean) @ self._axes)

    def likeness(self) -> Floats:
        """(photos, photos), higher where two may show the same. It compares their VLAD vectors."""
        summaries = np.array([self._summary(self.of(photo)) for photo in range(len(self._files))])
        summaries = _unit(summaries - summaries.mean(0))
        likeness: Floats = summaries @ summaries.T
        return likeness

    def _members(self, descriptors: Floats) -> Floats:
        """(descriptors, WORDS): 1 for the nearest word."""
        members: Floats = np.eye(WORDS, dtype=np.float32)[(descriptors @ self._words.T).argmax(1)]
        return members

    def _summary(self, descriptors: Floats) -> Floats:
        members = self._members(descriptors)
        return _unit(members.T @ descriptors - members.sum(0)[:, None] * self._words).ravel()


def match(first: Floats, second: Floats) -> Matches:
    """The features that are each other's nearest, and clearly so from both sides."""
    if min(len(first), len(second)) < 2:
        return np.empty((0, 2), np.uint32)
    ours, theirs = _clearly_nearest(first, second)
    kept, back = _clearly_nearest(second[theirs], first)
    return np.stack([ours, theirs], 1)[kept[back == ours[kept]]].astype(np.uint32)


def _clearly_nearest(queries: Floats, candidates: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The queries that pass the ratio test, and their nearest candidates."""
    nearest, cosines = np.empty(len(queries), np.intp), np.empty((2, len(queries)), np.float32)
    columns = np.ascontiguousarray(candidates.T)
    for start in range(0, len(queries), BLOCK):
        rows = slice(start, start + BLOCK)
        block = queries[rows] @ columns
        nearest[rows] = block.argmax(1)
        best = np.arange(len(block)), nearest[rows]
        cosines[0, rows], block[best] = block[best], -1
        cosines[1, rows] = block.max(1)
    clear = np.flatnonzero(1 - cosines[0] < MOST_RATIO**2 * (1 - cosines[1]))
    return clear, nearest[clear]


def _unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return units
