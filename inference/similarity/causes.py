"""From a pattern's distances to a library's patterns, to the chances of their causes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crackgen.patterns import Floats

NEIGHBOURS = 3
SHARPNESS = np.linspace(0, 6, 25)
PROBES = 600
MOST_OF_A_CAUSE = 600
REACH = 1.6

Points = NDArray[np.float32]


def distances_between(queries: Points, points: Points, squares: Points) -> Points:
    """Shaped (queries, points). `squares` are the points' squared lengths."""
    distances = -2 * queries @ points.T
    distances += squares
    distances += (queries**2).sum(axis=1, keepdims=True)
    return np.sqrt(distances.clip(0, out=distances), out=distances)


class Causes:
    """A library's causes. Its own patterns, left out in turn, calibrate their chances."""

    def __init__(self, points: Points, causes: Sequence[str]) -> None:
        self.names, labels = np.unique(causes, return_inverse=True)
        self.rows = [np.flatnonzero(labels == label) for label in range(len(self.names))]
        self.sharpness, self.reach, self.accuracy = SHARPNESS[-1], 0.5, 1.0
        common = [rows[:MOST_OF_A_CAUSE] for rows in self.rows if len(rows) > NEIGHBOURS]
        if not common:
            return
        points, ends = points[np.concatenate(common)], np.cumsum([len(rows) for rows in common])
        probes = np.unique(np.linspace(0, len(points) - 1, PROBES).astype(int))
        distances = distances_between(points[probes], points, (points**2).sum(axis=1))
        distances[np.arange(len(probes)), probes] = np.inf
        gaps = _gaps(distances, np.split(np.arange(len(points)), ends[:-1]))
        right = (np.arange(len(probes)), np.searchsorted(ends, probes, "right"))
        self.sharpness = max(SHARPNESS, key=lambda s: np.log(_shares(gaps, s)[right]).sum())
        self.reach = REACH * float(np.quantile(gaps.min(axis=1), 0.99))
        self.accuracy = float((gaps.argmin(axis=1) == right[1]).mean())

    def chances(self, distances: Points) -> list[tuple[str, float]]:
        """Best first, or none if the pattern is unlike any in the library."""
        gaps = _gaps(distances[None], self.rows)
        if gaps.min() > self.reach:
            return []
        shares = _shares(gaps, self.sharpness)[0]
        return [(str(self.names[i]), float(shares[i])) for i in gaps[0].argsort(kind="stable")]


def _gaps(distances: Points, rows_by_cause: Sequence[NDArray[np.intp]]) -> Floats:
    """The harmonic mean of a cause's nearest few, so that one close case is enough."""
    gaps = []
    for rows in rows_by_cause:
        count = min(NEIGHBOURS, len(rows))
        nearest = np.partition(distances[:, rows], count - 1)[:, :count].astype(float)
        gaps.append(1 / (1 / nearest.clip(1e-3)).mean(axis=1))
    return np.column_stack(gaps)


def _shares(gaps: Floats, sharpness: float) -> Floats:
    """Only the ratio of the gaps counts, so that far from every cause none is certain."""
    weights = gaps**-sharpness
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
