"""Robust statistics on grids with gaps."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solveh_banded

Values = NDArray[np.float64]


def cell_medians(cells: NDArray[np.integer], values: NDArray[np.floating], count: int) -> Values:
    """NaN for an empty cell. Values lie from 0 to 1,000, so one sort orders cells and values."""
    ordered = np.sort(cells * 1024.0 + values.clip(0, 1000))
    sizes = np.bincount(cells, minlength=count)
    middles = np.append(ordered, np.nan)[np.where(sizes, sizes.cumsum() - (sizes + 1) // 2, -1)]
    return middles - np.arange(count) * 1024.0


def median(values: Values, axis: int, share: float = 0.5) -> Values:
    """Of what is known, and NaN where nothing is. Another `share` gives that quantile."""
    ordered, known = np.sort(values, axis), np.isfinite(values).sum(axis, keepdims=True)
    return np.take_along_axis(ordered, (known * share).astype(int), axis).squeeze(axis)


def smooth(values: Values, weights: Values, *, bends: float, curls: float = 0) -> Values:
    """Whittaker's smoother along the last axis, which also bridges gaps.

    It halves a wave `bends` cells long by its second differences, or `curls` long by its third,
    which leave a steady curve alone.
    """
    length = values.shape[-1]
    bands = np.zeros((4, length))
    for order, wavelength in ((1, 0.01), (2, bends), (3, curls)):
        steps = np.diff(np.eye(order + 1), order)[:, 0] * (wavelength / (2 * np.pi)) ** order
        for low, high in zip(*np.triu_indices(order + 1), strict=True):
            bands[high - low, low : max(low, length - order + low)] += steps[low] * steps[high]
    system = np.tile(bands, values.size // length)
    system[0] += weights.ravel() + 1e-7
    targets = np.where(weights > 0, values * weights, 0).ravel()
    return solveh_banded(system[: min(4, values.size)], targets, lower=True).reshape(values.shape)


def smooth_robustly(
    values: Values,
    *,
    limits: tuple[float, ...],
    bends: float,
    curls: float,
    trust: Values | int = 1,
) -> Values:
    """The first pass goes by `trust`. Each next disowns what is over its limit from the last."""
    known = np.isfinite(values).astype(float)
    weights = known * trust
    for limit in limits:
        misfit = np.nan_to_num(values - smooth(values, weights, bends=bends, curls=curls)) / limit
        weights = known / (1 + misfit**2)
    return smooth(values, weights, bends=bends, curls=curls)
