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
    slices = np.array_split(right[np.argsort(along)], min(400, len(along) // 400))
    return Bearings(ahead, float(np.median([np.ptp(np.quantile(s, [0.02, 0.98])) for s in slices])))


def _normals(points: Values) -> Values:
    near = points[KDTree(points).query(points[:: max(1, len(points) // 6000)], k=24)[1]]
    near -= near.mean(axis=1, keepdims=True)
    return np.linalg.eigh(near.mT @ near)[1][:, :, 0]
