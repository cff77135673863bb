"""Ranking a library's patterns and causes against one pattern."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crackgen import Pattern
from crackgen.patterns import WIDTH_CATEGORIES_MM, Floats
from crackgen.rasters import draw_raster
from inference.similarity.network import SiameseNetwork

PATTERN, SEVERITY, OVERALL = range(3)
NEIGHBOURS = 3
"""A cause is as near as the mean of this many of its nearest patterns."""
SHARPNESS = np.linspace(0, 6, 25)
"""It stops at 6 because a library is tidier than the facades that are compared with it."""
PROBES = 600
REACH = 1.6
"""How many times farther from the library than its own outliers a pattern may still lie."""

Embeddings = NDArray[np.float32]


@dataclass(frozen=True)
class Match:
    row: int
    pattern: float
    severity: float | None
    overall: float


@dataclass(frozen=True)
class Ranking:
    recognised: bool
    causes: list[tuple[str, float]]
    """With their probabilities, best first. Empty unless the pattern was recognised."""
    matches: list[Match]


def embed_patterns(network: SiameseNetwork, patterns: Sequence[Pattern]) -> Embeddings:
    return network.embed(np.stack([draw_raster(pattern) for pattern in patterns]))


class Index:
    """A library as one model sees it. Its own patterns, left out in turn, calibrate it."""

    def __init__(
        self, network: SiameseNetwork, embeddings: Embeddings, causes: Sequence[str]
    ) -> None:
        self.network = network
        self.embeddings = np.ascontiguousarray(embeddings.transpose(1, 2, 0))
        self.squares = (self.embeddings**2).sum(axis=1, keepdims=True)
        self.causes, labels = np.unique(causes, return_inverse=True)
        self.rows_by_cause = [np.flatnonzero(labels == label) for label in range(len(self.causes))]
        probes = np.unique(np.linspace(0, len(labels) - 1, PROBES).astype(int))
        distances = self._distances(embeddings[probes])[PATTERN]
        distances[np.arange(len(probes)), probes] = np.inf
        gaps = self._gaps_to_causes(distances)
        right = (np.arange(len(probes)), labels[probes])
        self.sharpness = max(SHARPNESS, key=lambda s: np.log(_shares(gaps, s)[right]).sum())
        self.reach = REACH * float(np.quantile(gaps.min(axis=1), 0.99))
        self.accuracy = float((gaps.argmin(axis=1) == labels[probes]).mean())

    def rank(self, pattern: Pattern, *, top: int) -> Ranking:
        """Without widths, each library pattern is met at the width category that suits it best."""
        measured = pattern.widest_mm is not None
        widths_mm = [(low + high) / 2 for low, high in WIDTH_CATEGORIES_MM.values()]
        variants = [pattern] if measured else [pattern.with_widest(width) for width in widths_mm]
        distances = self._distances(embed_patterns(self.network, variants)).min(axis=1)
        rows = np.argsort(distances[OVERALL], kind="stable")[:top]
        matches = [
            Match(row, scores[PATTERN], scores[SEVERITY] if measured else None, scores[OVERALL])
            for row, scores in zip(
                rows.tolist(), self.network.scores(distances[:, rows].T).tolist(), strict=True
            )
        ]
        gaps = self._gaps_to_causes(distances[None, PATTERN])
        if gaps.min() > self.reach:
            return Ranking(False, [], matches)
        shares = _shares(gaps, self.sharpness)[0]
        causes = [(str(self.causes[i]), float(shares[i])) for i in gaps[0].argsort(kind="stable")]
        return Ranking(True, causes, matches)

    def _distances(self, queries: Embeddings) -> Embeddings:
        """Shaped (questions, queries, library patterns)."""
        queries = queries.transpose(1, 0, 2)
        squares = (queries**2).sum(axis=2, keepdims=True) + self.squares
        distances: Embeddings = np.sqrt((squares - 2 * queries @ self.embeddings).clip(0))
        return distances

    def _gaps_to_causes(self, distances: Embeddings) -> Floats:
        nearest = [np.sort(distances[:, rows])[:, :NEIGHBOURS] for rows in self.rows_by_cause]
        return (
            np.column_stack([gaps.mean(axis=1) for gaps in nearest]).astype(float).clip(1e-6, 1e6)
        )


def _shares(gaps: Floats, sharpness: float) -> Floats:
    """Only the ratio of the gaps counts, so that far from every cause none is certain."""
    weights = gaps**-sharpness
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
