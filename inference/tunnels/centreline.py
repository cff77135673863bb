"""A tunnel's centreline, and the coordinates that it gives to points."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline
from scipy.spatial import KDTree

from inference.tunnels.clouds.points import Points
from inference.tunnels.smoothing import Values

STEP_M = 0.02
MOST_CELLS, LEAST_CELL_M = 500, 0.5
"""Of a side of the plan on which a point looks up roughly where along the line it lies."""

Singles = NDArray[np.float32]


class Centreline:
    """A smooth line through `knots`, in metres from a local origin. Sections are square to it."""

    def __init__(self, knots: Points) -> None:
        self.knots = knots
        lengths = np.concatenate([[0], np.linalg.norm(np.diff(knots), axis=0).cumsum()])
        self.length_m, spline = float(lengths[-1]), CubicSpline(lengths, knots, axis=1)
        stations = np.arange(0, self.length_m, STEP_M)
        self.centres, ahead = spline(stations), spline(stations, 1)
        self.ahead = ahead / np.linalg.norm(ahead, axis=0)
        self.right = np.cross(self.ahead, [0, 0, 1], axis=0)
        self.right /= np.linalg.norm(self.right, axis=0)
        self.up = np.cross(self.right, self.ahead, axis=0)
        self.turning = (spline(stations, 2) * self.right).sum(axis=0)
        """One over the radius of the curve, positive to the right."""
        self._corner = knots[:2].min(axis=1, keepdims=True) - 20
        side_m = np.ptp(knots[:2], axis=1).max() + 40
        self._cells = min(MOST_CELLS, int(side_m / LEAST_CELL_M))
        self._cell_m = side_m / self._cells
        self._ahead, self._right, self._up = (
            np.vstack([axis, (axis * self.centres).sum(axis=0)])
            for axis in (self.ahead, self.right, self.up)
        )

    @cached_property
    def _map(self) -> NDArray[np.intp]:
        """It can take a fifth of a second, and only `locate` needs it."""
        middles = (np.indices((self._cells, self._cells)).reshape(2, -1) + 0.5) * self._cell_m
        every = max(1, int(min(self._cell_m, 1) / STEP_M), 25)
        tree = KDTree((self.centres[:2, ::every] - self._corner).T)
        distances, nearest = tree.query(middles.T, distance_upper_bound=20 + self._cell_m)
        return np.where(np.isfinite(distances), nearest * every, 0)

    def locate(self, points: Points) -> tuple[Values, Singles, Singles]:
        """How far along each point lies, its angle from the crown to the right, and its radius."""
        x, y = ((points[:2] - self._corner) / self._cell_m).clip(0, self._cells - 1).astype(np.intp)
        stations = self._map.take(x * self._cells + y)
        for _ in range(2 + (self._cell_m > 1)):
            steps = np.rint(_component(points, self._ahead, stations) / STEP_M).astype(np.intp)
            stations = (stations + steps).clip(0, self.centres.shape[1] - 1)
        ahead, right, up = (
            _component(points, axis, stations).astype(np.float32)
            for axis in (self._ahead, self._right, self._up)
        )
        return stations * STEP_M + ahead, np.arctan2(right, up), np.sqrt(right * right + up * up)

    def place(self, along: Values, right: Values, up: Values) -> Points:
        stations = np.rint(along / STEP_M).astype(int).clip(0, self.centres.shape[1] - 1)
        offsets = ((self.ahead, along - stations * STEP_M), (self.right, right), (self.up, up))
        return self.centres[:, stations] + sum(axis[:, stations] * far for axis, far in offsets)


def _component(points: Points, axis: Values, stations: NDArray[np.intp]) -> Values:
    total = -axis[3].take(stations)
    for coordinate, share in zip(points, axis, strict=False):
        total += coordinate * share.take(stations)
    return total
