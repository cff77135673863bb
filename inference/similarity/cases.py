"""The eleven cases of the paper's Table 6, and the best R² that their raters' noise allows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from inference.similarity.examples import MIN_PAIRS, Examples, mean_ratings
from inference.similarity.splits import Split, random_split, split_apart

WALLS = ("18", "20", "21", "23", "24", "30", "31", "32")
DWELLINGS = ("101", "102", "103", "201")


class TooFewPairs(ValueError):
    """The campaign cannot furnish this case."""


@dataclass(frozen=True)
class Case:
    name: str
    raters: Literal["all", "experts", "standard"]
    held_out: tuple[str, ...] = ()
    """Every test pair has one of these archetypes. With none, pairs are split at random."""
    fitted: tuple[str, ...] | None = None
    """The archetypes of the fitted pairs; by default all that are not held out."""
    tested: tuple[str, ...] | None = None
    """The archetypes that a test pair may have; by default all."""

    def split(
        self, examples: Examples, archetypes: Sequence[str | None], *, seed: int = 0
    ) -> Split:
        """`examples` hold the votes of this case's raters, and `archetypes` names each image's.

        Pairs without a vote are on neither side. The paper keeps one split for its five fittings.
        """
        rated = examples.votes.any(axis=(1, 2))
        if rated.sum() < MIN_PAIRS:
            raise TooFewPairs(f"Case {self.name} needs at least {MIN_PAIRS} rated pairs.")
        if self.held_out:
            names = np.array([name or "" for name in archetypes])[examples.pairs]
            unseen = np.isin(names, self.held_out).any(axis=1)
            fit = np.flatnonzero(rated & ~unseen & _both_among(names, self.fitted))
            test = np.flatnonzero(rated & unseen & _both_among(names, self.tested))
            split = split_apart(examples.pairs, fit, test[examples.testable[test]], seed=seed)
        else:
            rows = np.flatnonzero(rated)
            split = random_split(examples.pairs, rows, testable=examples.testable, seed=seed)
        if min(len(split.fit), len(split.test)) < 2:
            raise TooFewPairs(
                f"Case {self.name} has {len(split.fit)} pairs to fit on and {len(split.test)} to "
                "test on, and needs at least 2 of each."
            )
        return split


def _both_among(names: NDArray[np.str_], allowed: tuple[str, ...] | None) -> NDArray[np.bool_]:
    return np.asarray((names != "" if allowed is None else np.isin(names, allowed)).all(axis=1))


CASES = (
    Case("A-A", "all"),
    Case("A-E", "experts"),
    Case("A-S", "standard"),
    Case("G-E-1", "experts", ("102",), fitted=("101", "103", "201"), tested=DWELLINGS),
    Case("G-E-2", "experts", ("31",)),
    Case("G-E-3", "experts", ("18", "20", "21")),
    Case("G-E-4", "experts", ("101",)),
    Case("G-E-5", "experts", WALLS, fitted=DWELLINGS),
    Case("G-E-6", "experts", ("24", "31", "102", "201"), fitted=("23", "30", "32", "101", "103")),
    Case(
        "G-E-7", "experts", ("23", "24"), fitted=("18", "20", "21", "30", "31", "32"), tested=WALLS
    ),
    Case("G-E-8", "experts", DWELLINGS, fitted=WALLS),
)


def noise_ceiling(
    votes: NDArray[np.float32], *, repeated: NDArray[np.float32] | None = None
) -> list[float | None]:
    """For each question, the R² to expect of a perfect model on the pairs with these votes.

    A mean of n ratings misses the true one by a variance of s²/n, where s² is the variance among
    one pair's ratings. The ceiling is 1 less the mean of that, over the variance of the means.
    A pair with one rating takes the s² that is pooled over `repeated` (by default `votes`): all of
    the same raters' votes or, for a lone rater, the votes of their first and second sights.
    It is None where no pair was rated twice, or the means do not vary.
    """
    repeated = votes if repeated is None else repeated
    ceilings: list[float | None] = []
    for question in range(votes.shape[1]):
        counts, means, squares = _moments(votes[:, question])
        others, _, other_squares = _moments(repeated[:, question])
        freedom = (others - 1).sum()
        if len(means) < 2 or np.ptp(means) == 0 or (freedom == 0 and (counts == 1).any()):
            ceilings.append(None)
            continue
        pooled = other_squares.sum() / max(freedom, 1)
        variances = np.where(counts > 1, squares / (counts - 1).clip(1), pooled)
        ceilings.append(float(1 - (variances / counts).mean() / means.var()))
    return ceilings


def _moments(votes: NDArray[np.float32]) -> NDArray[np.float64]:
    """The count, mean and sum of squared deviations of each rated pair's ratings."""
    votes = votes[votes.any(axis=1)]
    means = mean_ratings(votes)
    squares = (votes * (np.arange(votes.shape[1]) - means[:, None]) ** 2).sum(axis=1)
    return np.stack([votes.sum(axis=1), means, squares])
