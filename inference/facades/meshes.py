"""Values at a mesh's nodes, laid out on even cells."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from crackgen.patterns import Floats

MOST_CELLS_A_SIDE = 800


def on_a_grid(points: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The cells from the bottom row up, NaN where the mesh has a hole, and the size they cover."""
    points = (points / points.max()).round(5) * points.max()
    (xs, columns), (ys, rows) = (np.unique(axis, return_inverse=True) for axis in points.T)
    if min(len(xs), len(ys)) < 2 or len(xs) * len(ys) > 4 * len(points):
        return _scattered(points, values)
    table = _widest((len(ys), len(xs)), rows, columns, values)
    (across, width), (up, height) = _evenly(xs), _evenly(ys)
    return table[np.ix_(up, across)], np.array([width, height])


def _widest(
    shape: tuple[int, int], rows: NDArray[np.intp], columns: NDArray[np.intp], values: Floats
) -> Floats:
    table = np.full(shape, np.nan)
    np.fmax.at(table, (rows, columns), values)
    return table


def _evenly(lines: Floats) -> tuple[NDArray[np.intp], float]:
    """The mesh line nearest to each even cell, and the length of them all."""
    count = min(1 + round(lines[-1] / np.diff(lines).min()), max(MOST_CELLS_A_SIDE, len(lines)))
    centres = np.linspace(0, lines[-1], count)
    return np.searchsorted((lines[1:] + lines[:-1]) / 2, centres), lines[-1] + centres[1]


def _scattered(points: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Each cell takes the widest of its nodes, or else the nearest."""
    tree = KDTree(np.unique(points, axis=0))
    gaps = tree.query(tree.data, k=[min(5, tree.n)])[0][:, 0]
    step = max(np.median(gaps) / 2, points.max() / MOST_CELLS_A_SIDE)
    columns, rows = (points / step).round().astype(int).T
    table = _widest((rows.max() + 1, columns.max() + 1), rows, columns, values)
    distances, nearest = tree.query(np.argwhere(np.ones_like(table))[:, ::-1] * step)
    column, row = (tree.data[nearest] / step).round().astype(int).T
    filled = np.where(np.isnan(table), table[row, column].reshape(table.shape), table)
    filled = ndimage.maximum_filter(filled, 2)  # Diagonal neighbours then touch.
    far = (distances > 0.75 * gaps[nearest]).reshape(table.shape)
    holes = ndimage.binary_dilation(ndimage.binary_opening(far, np.ones((3, 3))), np.ones((3, 3)))
    return np.where(holes, np.nan, filled), step * np.array(table.shape[::-1])
