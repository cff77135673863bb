"""Ranking a library's patterns and causes against one pattern."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from crackgen import Pattern
from crackgen.rasters import ASSUMED_WIDTH_MM, Raster, draw_raster
from crackgen.scribbles import scribbles
from inference.similarity.causes import Causes, Points
from inference.similarity.network import SiameseNetwork
from inference.similarity.scoring import (
    OVERALL,
    PATTERN,
    SEVERITY,
    Embeddings,
    Similarity,
    embed_patterns,
    similarities,
)
from inference.similarity.splits import Flags, Rows

DIAGNOSTIC = 3
SCRIBBLES = 2000
FINE_WIDTHS_MM, PAPER_WIDTHS_MM = (0.3, 1.5, 4.0), (10.0, 20.0, 27.5)
"""A pattern without widths is tried at each, but drawn lines do not show the fine ones."""


@dataclass(frozen=True)
class Match(Similarity):
    row: int


@dataclass(frozen=True)
class Ranking:
    recognised: bool
    causes: list[tuple[str, float]]
    """With their probabilities, best first. Empty unless the pattern was recognised."""
    matches: list[Match]
    drivers: list[float]
    """For each of the pattern's cracks, its share in the best match. They add up to 1."""


class Index:
    """A library as one model sees it. `embeddings` come from `embed_patterns`, in any batches."""

    def __init__(
        self, network: SiameseNetwork, embeddings: Embeddings, causes: Sequence[str]
    ) -> None:
        self.network, self.embeddings = network, embeddings
        self.overall = Points(embeddings[:, OVERALL])
        self.unmeasured = np.isnan(embeddings[:, SEVERITY, 0])
        self.diagnostic = PATTERN if network.reads_lines else DIAGNOSTIC
        scribbled = network.embed_for_search(_scribbles(lines=network.reads_lines))
        self.causes = Causes(embeddings[:, self.diagnostic], causes, scribbled[:, self.diagnostic])

    @property
    def accuracy(self) -> float:
        """How often a library pattern, left out, gets its own cause first."""
        return self.causes.accuracy

    def rank(self, pattern: Pattern, *, top: int) -> Ranking:
        """Where a width is unknown on either side, the two are met at like widths."""
        if not pattern.cracks:
            return Ranking(False, [], [], [])
        assumed, measured = pattern.with_widest(ASSUMED_WIDTH_MM), pattern.widest_mm is not None
        widths_mm = (
            PAPER_WIDTHS_MM if self.network.reads_lines else FINE_WIDTHS_MM + PAPER_WIDTHS_MM
        )
        variants = [pattern] if measured else [pattern.with_widest(width) for width in widths_mm]
        queries = embed_patterns(self.network, [assumed, *variants])
        overall = self._met(self.overall.distances(queries[:, OVERALL]), self.unmeasured)
        rows = np.argpartition(overall, min(top, len(overall)) - 1)[:top]
        rows = rows[np.lexsort((rows, overall[rows]))]
        causes = self.causes.chances(queries[int(measured), self.diagnostic])
        best = self.embeddings[overall.argmin(), self.diagnostic]
        drivers = self._drivers(pattern if measured else assumed, best)
        return Ranking(bool(causes), causes, self._matches(queries, rows, measured), drivers)

    @staticmethod
    def _met(distances: Embeddings, unmeasured: Flags) -> Embeddings:
        """The first query has the width that is assumed of unmeasured patterns."""
        return np.where(unmeasured, distances[0], distances[1:].min(axis=0))

    def _matches(self, queries: Embeddings, rows: Rows, measured: bool) -> list[Match]:
        each = np.linalg.norm(queries[:, None] - self.embeddings[rows], axis=3)[..., :DIAGNOSTIC]
        distances = self._met(each, self.unmeasured[rows, None])
        if not measured:
            distances[:, SEVERITY] = np.nan
        scored = zip(similarities(self.network, distances), rows.tolist(), strict=True)
        return [Match(**vars(similarity), row=row) for similarity, row in scored]

    def _drivers(self, pattern: Pattern, target: Embeddings) -> list[float]:
        """How much farther from the target the pattern would be without each crack."""
        if len(pattern.cracks) == 1:
            return [1.0]
        singly = [pattern.model_copy(update={"cracks": (crack,)}) for crack in pattern.cracks]
        alone = np.stack([draw_raster(one, lines=self.network.reads_lines) for one in singly])
        whole = runner_up = np.zeros_like(alone[0])
        for raster in alone:
            whole, runner_up = (
                np.maximum(whole, raster),
                np.maximum(runner_up, np.minimum(whole, raster)),
            )
        rasters = np.concatenate([whole[None], np.where(alone == whole, runner_up, whole)])
        points = self.network.embed_for_search(rasters)[:, self.diagnostic]
        gaps = np.linalg.norm(points - target, axis=1).astype(float)
        losses = (gaps[1:] - gaps[0]).clip(0) + 1e-9
        return [float(loss) for loss in losses / losses.sum()]


@cache
def _scribbles(*, lines: bool) -> Raster:
    return np.stack([draw_raster(pattern, lines=lines) for pattern in scribbles(SCRIBBLES, seed=0)])
