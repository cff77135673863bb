"""How well an ordering of patches leads a reviewer to the errors."""

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

REVIEWED = np.linspace(0, 1, 21)
RESAMPLES = 1000


def errors_found(doubts: ArrayLike, *, errors: ArrayLike, areas: ArrayLike) -> list[float]:
    """The share of all error found after each `REVIEWED` share of the area, most doubted first.

    Patches that tie are reviewed in no order, so they yield their errors evenly.
    """
    ranks = np.unique(-np.asarray(doubts), return_inverse=True)[1]
    seen, found = (np.cumsum([0, *np.bincount(ranks, row)]) for row in np.array([areas, errors]))
    shares = np.interp(REVIEWED, seen / seen[-1], found / found[-1]) if found[-1] else REVIEWED
    return shares.tolist()


def spearman(first: ArrayLike, second: ArrayLike) -> float | None:
    ranks = scipy.stats.rankdata([first, second], axis=1)
    return float(np.corrcoef(ranks)[0, 1]) if np.ptp(ranks, axis=1).all() else None


def spearman_interval(
    first: NDArray[np.float64], second: NDArray[np.float64], *, groups: ArrayLike
) -> tuple[float, float] | None:
    """95 %, by bootstrap. Whole groups are drawn, since patches of one image are alike."""
    names, owners = np.unique(groups, return_inverse=True)
    if len(names) < 5:
        return None
    rng, values = np.random.default_rng(0), []
    for _ in range(RESAMPLES):
        times = np.bincount(rng.integers(len(names), size=len(names)), minlength=len(names))[owners]
        if (value := spearman(first.repeat(times), second.repeat(times))) is not None:
            values.append(value)
    if not values:
        return None
    low, high = np.quantile(values, [0.025, 0.975]).tolist()
    return low, high
