"""Rated pairs, in the form that a network learns from."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from crackgen import Pattern
from crackgen.patterns import Floats
from crackgen.rasters import SHAPE, draw_raster
from inference.similarity.splits import Flags, Rows, Split, random_split

Answers = Mapping[str, int | None]
RatedPair = tuple[Pattern, Pattern, Sequence[Answers]]

MIN_PAIRS = 5


@dataclass(frozen=True)
class Examples:
    questions: Sequence[str]
    rasters: NDArray[np.uint8]
    """Shaped (images, channels, rows, columns)."""
    pairs: Rows
    """The two images of each pair, shaped (pairs, 2)."""
    votes: NDArray[np.float32]
    """How many raters gave each level, shaped (pairs, questions, levels)."""
    chosen: Flags | None = None
    """The pairs that a model chose. They are no fair sample, so they are never tested on."""

    @property
    def testable(self) -> Flags:
        return np.ones(len(self.pairs), bool) if self.chosen is None else ~self.chosen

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
        return mean_ratings(self.votes)

    def fingerprint(self) -> str:
        digest = hashlib.sha256(self.rasters.data)
        digest.update(self.votes.data)
        return digest.hexdigest()

    def split(self, seed: int) -> Split:
        if len(self.pairs) < MIN_PAIRS:
            raise ValueError(f"Training needs at least {MIN_PAIRS} rated pairs.")
        rows = np.arange(len(self.pairs))
        return random_split(self.pairs, rows, testable=self.testable, seed=seed)


def mean_ratings(votes: NDArray[np.float32]) -> Floats:
    """Over the last axis, and NaN where nobody could say."""
    with np.errstate(invalid="ignore"):
        return np.asarray(votes @ np.arange(votes.shape[-1], dtype=float) / votes.sum(axis=-1))
