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

Answers = Mapping[str, int | None]
RatedPair = tuple[Pattern, Pattern, Sequence[Answers]]

MIN_PAIRS = 5


@dataclass(frozen=True)
class Examples:
    questions: Sequence[str]
    rasters: NDArray[np.uint8]
    """Shaped (pairs, 2, channels, rows, columns)."""
    votes: NDArray[np.float32]
    """How many raters gave each level, shaped (pairs, questions, levels)."""

    @classmethod
    def of(
        cls, pairs: Iterable[RatedPair], count: int, *, questions: Sequence[str], levels: int
    ) -> Self:
        """Draws `count` pairs. "I cannot say", which is None, casts no vote."""
        rasters = np.empty((count, 2, *SHAPE), np.uint8)
        votes = np.zeros((count, len(questions), levels), np.float32)
        for row, (first, second, ratings) in zip(range(count), pairs, strict=True):
            rasters[row] = draw_raster(first), draw_raster(second)
            for answers in ratings:
                for column, question in enumerate(questions):
                    if (level := answers[question]) is not None:
                        votes[row, column, level] += 1
        return cls(questions, rasters, votes)

    def means(self) -> Floats:
        """Shaped (pairs, questions), and NaN where nobody could say."""
        votes = self.votes.astype(float)
        with np.errstate(invalid="ignore"):
            return np.asarray(votes @ np.arange(votes.shape[2]) / votes.sum(axis=2))

    def fingerprint(self) -> str:
        digest = hashlib.sha256(self.rasters.data)
        digest.update(self.votes.data)
        return digest.hexdigest()

    def split(self, seed: int) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
        """Rows to fit on, to choose the best epoch on, and to test on: a quarter, as in the paper."""
        if len(self.votes) < MIN_PAIRS:
            raise ValueError(f"Training needs at least {MIN_PAIRS} rated pairs.")
        order = np.random.default_rng(seed).permutation(len(self.votes))
        tested = max(2, len(order) // 4)
        held_out = tested + max(1, (len(order) - tested) // 10)
        return order[held_out:], order[tested:held_out], order[:tested]
