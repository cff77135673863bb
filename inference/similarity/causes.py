"""From where a pattern lies among a library's patterns, to the chances of their causes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crackgen.patterns import Floats
from inference.similarity.splits import Rows

NEIGHBOURS = 3
SHARPEST = 10.0
"""Sharpness has a limit because a library is tidier than the facades that are compared with it."""
PROBES, MOST_OF_A_CAUSE = 600, 1000
MARGIN = 0.94
"""A pattern is recognised if its gap to a cause is under this share of its gap to scribbles."""


class Points:
    """Embeddings of one question, to be searched."""

    def __init__(self, points: NDArray[np.float32]) -> None:
        self.points = np.ascontiguousarray(points)
        self.squares = np.einsum("nd,nd->n", self.points, self.points)

    def distances(self, queries: NDArray[np.float32]) -> NDArray[np.float32]:
        """Shaped (queries, points)."""
        squares = -2 * queries @ self.points.T
        squares += self.squares
        squares += (queries**2).sum(axis=1, keepdims=True)
        return np.sqrt(squares.clip(0, out=squares), out=squares)


class Causes:
    """A library's causes. Its own patterns, left out in turn, calibrate their chances."""

    def __init__(
        self, points: NDArray[np.float32], causes: Sequence[str], scribbles: NDArray[np.float32]
    ) -> None:
        self.library, self.scribbles = Points(points), Points(scribbles)
        self.names, labels = np.unique(causes, return_inverse=True)
        self.rows = [np.flatnonzero(labels == label) for label in range(len(self.names))]
        common = [rows[:MOST_OF_A_CAUSE] for rows in self.rows if len(rows) > NEIGHBOURS]
        self.sharpness, self.accuracy = _trial(points, common) if common else (SHARPEST, 1.0)

    def chances(self, point: NDArray[np.float32]) -> list[tuple[str, float]]:
        """Best first, or none if the pattern is unlike any in the library.

        What speaks for a scribble is shared out evenly, so a doubtful pattern has no sure cause.
        """
        distances = self.library.distances(point[None])
        gaps = np.concatenate([_gap(distances[:, rows]) for rows in self.rows])
        to_scribbles = MARGIN * _gap(self.scribbles.distances(point[None]))
        if gaps.min() > to_scribbles[0]:
            return []
        *shares, unknown = _shares(np.r_[gaps, to_scribbles], self.sharpness).tolist()
        order = gaps.argsort(kind="stable")
        return [(str(self.names[i]), shares[i] + unknown / len(shares)) for i in order]


def _trial(points: NDArray[np.float32], rows_by_cause: Sequence[Rows]) -> tuple[float, float]:
    """The sharpness that best predicts a left-out pattern's cause, and how often that is first."""
    points, ends = points[np.concatenate(rows_by_cause)], np.cumsum([*map(len, rows_by_cause)])
    probes = np.unique(np.linspace(0, len(points) - 1, PROBES).astype(int))
    distances = Points(points).distances(points[probes])
    distances[np.arange(len(probes)), probes] = np.inf
    gaps = np.column_stack([_gap(part) for part in np.split(distances, ends[:-1], axis=1)])
    right = (np.arange(len(probes)), np.searchsorted(ends, probes, "right"))
    powers = np.linspace(SHARPEST, 0, 21).tolist()
    sharpness = max(powers, key=lambda power: np.log(_shares(gaps, power)[right]).sum())
    return sharpness, float((gaps.argmin(axis=1) == right[1]).mean())


def _gap(distances: NDArray[np.float32]) -> Floats:
    """For each row, the harmonic mean of the nearest few, so that one close case is enough."""
    count = min(NEIGHBOURS, distances.shape[1])
    nearest = np.partition(distances, count - 1)[:, :count].astype(float)
    return np.asarray(1 / (1 / nearest.clip(1e-3)).mean(axis=1))


def _shares(gaps: Floats, sharpness: float) -> Floats:
    """Only the ratio of the gaps counts, so that far from every cause none is certain."""
    weights = gaps**-sharpness
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
