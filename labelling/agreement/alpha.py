"""Krippendorff's alpha, with its bootstrap interval and its value without each rater."""

from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Level = Literal["nominal", "ordinal", "interval"]
LEVELS: tuple[Level, ...] = ("nominal", "ordinal", "interval")
RESAMPLES = 1000
BLOCK = 2_000_000
"""How many weights are worked on at once."""

Floats = NDArray[np.float64]


class Reliability:
    """Ratings, listed one by one with the item that each belongs to.

    Items that drew the same ratings are one *profile*, and alpha depends only on how many items
    have each. A resample of items, or the loss of a rater, merely changes those weights, so a
    thousand of them cost about as much as one pass over the ratings.
    """

    def __init__(self, items: ArrayLike, values: ArrayLike) -> None:
        item = pd.factorize(np.asarray(items))[0]
        sizes = np.bincount(item)
        self.pairable = sizes[item] > 1
        item = (np.cumsum(sizes > 1) - 1)[item[self.pairable]]
        self.code, self.scale = pd.factorize(np.asarray(values, float)[self.pairable], sort=True)
        self.items = int(item.max(initial=-1)) + 1
        salt = np.random.default_rng(0).integers(2**64, size=len(self.scale), dtype=np.uint64)
        np.add.at(digests := np.zeros(self.items, np.uint64), item, salt[self.code])
        profile, distinct = pd.factorize(digests, sort=True)
        self.weights, self.profile = np.bincount(profile), profile[item]
        example = np.empty(len(distinct), np.intp)
        example[profile] = np.arange(self.items)
        shown = example[self.profile] == item
        self.profiles = sparse.csr_array(
            (np.ones(shown.sum()), (self.profile[shown], self.code[shown])),
            (len(distinct), len(self.scale)),
        )

    def alpha(self, level: Level) -> float | None:
        """None unless some item was rated twice and the ratings of such items vary."""
        if len(self.scale) < 2:
            return None
        return float(_alphas(self.profiles, self.scale, self.weights[None], level)[0])

    def interval(self, level: Level) -> tuple[float, float] | None:
        """The central 95 % of alpha over resamples of the items."""
        if len(self.scale) < 2 or self.items < 2:
            return None
        rng = np.random.default_rng(0)
        blocks = -(-RESAMPLES * max(self.profiles.shape) // BLOCK)
        resamples = (
            rng.multinomial(self.items, self.weights / self.items, len(block))
            for block in np.array_split(np.arange(RESAMPLES), min(blocks, RESAMPLES))
        )
        alphas = np.concatenate([_alphas(self.profiles, self.scale, w, level) for w in resamples])
        low, high = np.nanquantile(alphas, [0.025, 0.975])
        return float(low), float(high)

    def without_each(self, raters: NDArray[np.intp], count: int, level: Level) -> Floats:
        """Alpha without each of the raters numbered 0 to `count` - 1; NaN where undefined."""
        if len(self.scale) < 2:
            return np.full(count, np.nan)
        # Losing a rating moves its item from its profile to that profile less one value.
        loss, losses = pd.factorize(self.profile * len(self.scale) + self.code)
        source, code = np.divmod(losses, len(self.scale))
        lost = (np.ones(len(losses)), (np.arange(len(losses)), code))
        lesser = self.profiles[source] - sparse.csr_array(lost, (len(losses), len(self.scale)))
        profiles = sparse.vstack([self.profiles, lesser], "csr")
        keys, times = np.unique_counts(raters[self.pairable] * len(losses) + loss)
        rater, loss = np.divmod(keys, len(losses))
        columns = np.r_[source[loss], len(self.weights) + loss]
        moves = np.r_[-times, times], (np.r_[rater, rater], columns)
        changes = sparse.csr_array(moves, (count, profiles.shape[0]))
        weights, step = np.pad(self.weights, (0, len(losses))), 1 + BLOCK // profiles.shape[0]
        return np.concatenate(
            [
                _alphas(profiles, self.scale, weights + changes[row : row + step].toarray(), level)
                for row in range(0, count, step)
            ]
        )


def _alphas(profiles: sparse.csr_array, scale: Floats, weights: ArrayLike, level: Level) -> Floats:
    """Alpha for each row of weights (Krippendorff 2013, chapter 12).

    Sums of squares take the place of the coincidence matrix, which would grow with the square of
    the number of distinct values. The ordinal distance is the difference between mid-ranks.
    """
    sizes = profiles.sum(axis=1)
    weights = np.asarray(weights) * (sizes > 1)
    totals = weights @ profiles
    n = totals.sum(axis=1)
    if level == "nominal":
        within = sizes**2 - (profiles * profiles).sum(axis=1)
        overall = n**2 - (totals**2).sum(axis=1)
    else:
        place = (
            totals.cumsum(axis=1) - totals / 2 if level == "ordinal" else scale[None] - scale.mean()
        )
        within = sizes * (place**2 @ profiles.T) - (place @ profiles.T) ** 2
        overall = n * (totals * place**2).sum(axis=1) - (totals * place).sum(axis=1) ** 2
    observed = (weights * within / np.maximum(sizes - 1, 1)).sum(axis=1)
    varies = (totals > 0).sum(axis=1) > 1
    return np.asarray(1 - (n - 1) * observed / np.where(varies, overall, np.nan))
