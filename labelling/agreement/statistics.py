"""Lin's concordance correlation coefficient and Krippendorff's alpha."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Level = Literal["nominal", "ordinal", "interval"]
LEVELS: tuple[Level, ...] = ("nominal", "ordinal", "interval")
Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Concordance:
    """A coefficient over `n` items, with its 95 % interval. What is undefined is None."""

    n: int
    value: float | None = None
    low: float | None = None
    high: float | None = None


def ccc(first: ArrayLike, second: ArrayLike) -> Concordance:
    """Lin (1989), with the interval from Fisher's z and the variance as corrected in Lin (2000)."""
    x, y = np.asarray(first, float), np.asarray(second, float)
    n = len(x)
    if n < 2 or np.ptp(np.r_[x, y]) == 0:
        return Concordance(n)
    if np.ptp(x) == 0 or np.ptp(y) == 0:
        return Concordance(n, 0.0)
    shift, spread = x.mean() - y.mean(), x.std() * y.std()
    accuracy = 2 * spread / (x.var() + y.var() + shift**2)
    r = np.mean((x - x.mean()) * (y - y.mean())) / spread
    value = float(np.clip(r * accuracy, -1, 1))
    if n < 3 or abs(value) > 1 - 1e-12:
        return Concordance(n, value)
    # Lin divides by r; written with value = r * accuracy, his formula also holds at r = 0.
    u2 = shift**2 / spread
    variance = (
        (1 - r**2) * accuracy**2 * (1 - value**2)
        + 2 * value**2 * accuracy * (1 - value) * u2
        - value**2 * accuracy**2 * u2**2 / 2
    ) / (n - 2)
    reach = Z_95 * np.sqrt(max(variance, 0)) / (1 - value**2)
    low, high = np.tanh(np.arctanh(value) + np.array([-reach, reach]))
    return Concordance(n, value, float(low), float(high))


def alpha(items: ArrayLike, values: ArrayLike, level: Level) -> float | None:
    """Krippendorff's alpha of ratings listed one by one, each with the item that it belongs to.

    It is None unless some item was rated twice and the ratings of such items vary. Sums over items
    take the place of the coincidence matrix, so the cost does not grow with the number of distinct
    values. The ordinal distance between two values is the difference of their mid-ranks.
    """
    _, item, sizes = np.unique(items, return_inverse=True, return_counts=True)
    pairable = sizes[item] > 1
    item = item[pairable]
    scale, code, totals = np.unique(
        np.asarray(values, float)[pairable], return_inverse=True, return_counts=True
    )
    if len(scale) < 2:
        return None
    if level == "nominal":
        cells, counts = np.unique(item * len(scale) + code, return_counts=True)
        within = sizes**2 - np.bincount(cells // len(scale), counts**2, len(sizes))
        overall = len(item) ** 2 - (totals**2).sum()
    else:
        position = (totals.cumsum() - totals / 2 if level == "ordinal" else scale)[code]
        within = sizes * _squares_about_means(item, position, sizes)
        overall = len(item) ** 2 * position.var()
    observed = (within[sizes > 1] / (sizes[sizes > 1] - 1)).sum()
    return float(1 - (len(item) - 1) * observed / overall)


def _squares_about_means(
    item: NDArray[np.intp], position: NDArray[np.float64], sizes: NDArray[np.intp]
) -> NDArray[np.number]:
    means = np.bincount(item, position, len(sizes)) / sizes
    return np.bincount(item, (position - means[item]) ** 2, len(sizes))
