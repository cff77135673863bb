"""Lin's concordance correlation coefficient (CCC)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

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


def ccc_matrix(
    items: NDArray[np.intp], raters: NDArray[np.intp], values: NDArray[np.float64], *, size: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The CCC of every two of `size` raters, NaN where undefined, and their items in common."""

    def table(entries: NDArray[np.float64]) -> sparse.csr_array:
        return sparse.csr_array((entries, (items, raters)), (items.max(initial=0) + 1, size))

    rated, x = table(np.ones(len(values))), table(values)
    n, sums, squares, products = (
        (a.T @ b).toarray() for a, b in [(rated, rated), (x, rated), (x * x, rated), (x, x)]
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        crossed = 2 * sums * sums.T / n
        return np.where(
            n < 2, np.nan, (2 * products - crossed) / (squares + squares.T - crossed)
        ), n
