"""Rated pairs, in the form that a network learns from."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from crackgen import Pattern
from crackgen.patterns import Floats
from crackgen.rasters import SHAPE, draw_raster

Answers = Mapping[str, int | None]
RatedPair = tuple[Pattern, Pattern, Sequence[Answers]]
Rows = NDArray[np.intp]

MIN_PAIRS = 5
TEST_SHARE_OF_IMAGES = 1 / (1 + 3**0.5)
"""The pairs among this share of the images are a third as many as those among the rest."""


@dataclass(frozen=True)
class Examples:
    questions: Sequence[str]
    rasters: NDArray[np.uint8]
    """Shaped (images, channels, rows, columns)."""
    pairs: Rows
    """The two images of each pair, shaped (pairs, 2)."""
    votes: NDArray[np.float32]
    """How many raters gave each level, shaped (pairs, questions, levels)."""

    @classmethod
    def of(
        cls, pairs: Iterable[RatedPair], count: int, *, questions: Sequence[str], levels: int
    ) -> Self:
        """Draws `count` pairs of patterns. "I cannot say", which is None, casts no vote."""
        rasters = np.empty((count, 2, *SHAPE), np.uint8)
        votes = np.zeros((count, len(questions), levels), np.float32)
        for row, (first, second, ratings) in zip(range(count), pairs, strict=True):
            rasters[row] = draw_raster(first), draw_raster(second)
            for answers in ratings:
                for column, question in enumerate(questions):
                    if (level := answers[question]) is not None:
                        votes[row, column, level] += 1
        return cls(
            questions, rasters.reshape(-1, *SHAPE), np.arange(2 * count).reshape(-1, 2), votes
        )

    def means(self) -> Floats:
        """Shaped (pairs, questions), and NaN where nobody could say."""
        votes = self.votes.astype(float)
        with np.errstate(invalid="ignore"):
            return np.asarray(votes @ np.arange(votes.shape[2]) / votes.sum(axis=2))

    def fingerprint(self) -> str:
        digest = hashlib.sha256(self.rasters.data)
        digest.update(self.votes.data)
        return digest.hexdigest()

    def split(self, seed: int) -> tuple[Rows, Rows, Rows]:
        """Pairs to fit on, to choose the best epoch on, and to test on: a quarter, as in the paper.

        No test pair shares an image with the others. Where images link too many pairs into one
        web, the images are split instead, and pairs with one on each side are dropped.
        """
        if len(self.pairs) < MIN_PAIRS:
            raise ValueError(f"Training needs at least {MIN_PAIRS} rated pairs.")
        rng, images = np.random.default_rng(seed), len(self.rasters)
        order = rng.permutation(len(self.pairs))
        links = sparse.coo_array((np.ones(len(self.pairs)), self.pairs.T), (images, images))
        web = csgraph.connected_components(links, directed=False)[1][self.pairs[order, 0]]
        tested = max(2, len(order) // 4)
        if np.bincount(web).max() <= max(1, tested // 4):
            webs = web[np.sort(np.unique(web, return_index=True)[1])]
            is_test = np.isin(web, webs[np.bincount(web)[webs].cumsum() <= tested])
            rest, test = order[~is_test], order[is_test]
        else:
            sides = (rng.permutation(images) < TEST_SHARE_OF_IMAGES * images)[self.pairs[order]]
            rest, test = order[~sides.any(axis=1)], order[sides.all(axis=1)]
        if len(rest) < 2:
            rest, test = order, order[:0]
        validated = max(1, len(rest) // 10)
        return rest[validated:], rest[:validated], test
