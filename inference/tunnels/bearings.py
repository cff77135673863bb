"""A first look at a cloud: which way the tunnel runs, and how wide it is."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from inference.errors import Unusable
from inference.tunnels.clouds.points import Points
from inference.tunnels.smoothing import Values

FEWEST_POINTS = 2000


class Bearings(NamedTuple):
    ahead: Values
    """Level, and more to the east or north than to the west or south."""
    width: float
    """In the cloud's own unit."""


def not_a_tunnel(why: str) -> Unusable:
    return Unusable(
        f"The cloud does not look like a tunnel: {why}. "
        "Give a scan of the arch and walls, with z upwards, cut back to the portals."
    )


def take_bearings(points: Points) -> Bearings:
    """The axis is the one direction in which no part of a lining faces."""
    if points.shape[1] < FEWEST_POINTS:
        raise not_a_tunnel(f"it has only {points.shape[1]:,} points")
    normals = _normals(points.T[:: max(1, points.shape[1] // 60_000)])
    weights = np.ones(len(normals))
    for _ in range(6):  # Portals and niches do face that way, and lose their say.
        spreads, axes = np.linalg.eigh(normals.T @ (normals * weights[:, None]) / weights.sum())
        weights = 1 / (1 + (normals @ axes[:, 0] / 0.4) ** 4)
    if spreads[1] < 0.12:
        raise not_a_tunnel("it is nearly flat")
    if weights.mean() < 0.55:
        raise not_a_tunnel("it runs in no one direction")
    if abs(axes[2, 0]) > 0.5:
        raise not_a_tunnel("it runs up and down")
    ahead = axes[:, 0] * [1, 1, 0] / np.hypot(*axes[:2, 0])
    ahead *= np.sign(ahead[abs(ahead).argmax()])
    along, right = ahead @ points, np.cross(ahead, [0, 0, 1]) @ points
    parts = np.array_split(np.argsort(along), min(400, len(along) // 400))
    spans = np.array([measure_slice(right[part], points[2, part])[-1] for part in parts])
    if np.isnan(spans).all():
        raise not_a_tunnel("it has no roof")
    return Bearings(ahead, float(np.nanmedian(spans)))


def measure_slice(aside: Values, up: Values) -> tuple[float, float, float, float]:
    """Its crown's level, its height, its middle and its span. NaN in the open, as in a cutting."""
    floor, crown = np.quantile(up, [0.03, 0.97])
    upper = aside[up >= (floor + crown) / 2]
    left, right = np.quantile(upper, [0.05, 0.95])
    if np.mean(abs(upper - (left + right) / 2) < (right - left) / 6) < 0.05:
        return np.nan, np.nan, np.nan, np.nan
    return crown, crown - floor, (left + right) / 2, right - left


def _normals(points: Values) -> Values:
    near = points[KDTree(points).query(points[:: max(1, len(points) // 6000)], k=24)[1]]
    near -= near.mean(axis=1, keepdims=True)
    return np.linalg.eigh(near.mT @ near)[1][:, :, 0]
