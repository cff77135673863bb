"""Ranking a library's patterns and causes against one pattern."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crackgen import Pattern
from crackgen.rasters import ASSUMED_WIDTH_MM, draw_raster
from inference.similarity.causes import Causes, distances_between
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

__all__ = ["Index", "Match", "Ranking", "embed_patterns"]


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
        self.network = network
        self.embeddings = np.ascontiguousarray(embeddings.transpose(1, 0, 2))
        self.squares = np.einsum("qnd,qnd->qn", self.embeddings, self.embeddings)
        self.unmeasured = np.isnan(self.squares[SEVERITY])
        self.causes = Causes(self.embeddings[PATTERN], causes)

    @property
    def accuracy(self) -> float:
        """How often a library pattern, left out, gets its own cause first."""
        return self.causes.accuracy

    def rank(self, pattern: Pattern, *, top: int) -> Ranking:
        """Where a width is unknown on either side, the two are met at like widths."""
        if not pattern.cracks:
            return Ranking(False, [], [], [])
        measured = pattern.widest_mm is not None
        widths_mm = [ASSUMED_WIDTH_MM, *(() if measured else self.network.trial_widths_mm)]
        variants = [pattern.with_widest(width_mm) for width_mm in widths_mm] + [pattern] * measured
        queries = embed_patterns(self.network, variants)
        shape, overall = (self._distances(queries, question) for question in (PATTERN, OVERALL))
        rows = np.argpartition(overall, min(top, len(overall)) - 1)[:top]
        rows = rows[np.lexsort((rows, overall[rows]))]
        severity = np.linalg.norm(self.embeddings[SEVERITY, rows] - queries[-1, SEVERITY], axis=1)
        distances = np.column_stack(
            [shape[rows], severity if measured else severity * np.nan, overall[rows]]
        )
        matches = [
            Match(**vars(similarity), row=row)
            for similarity, row in zip(
                similarities(self.network, distances), rows.tolist(), strict=True
            )
        ]
        causes = self.causes.chances(shape)
        drivers = self._drivers(
            variants[-1 if measured else 0], self.embeddings[PATTERN, overall.argmin()]
        )
        return Ranking(bool(causes), causes, matches, drivers)

    def _distances(self, queries: Embeddings, question: int) -> Embeddings:
        """The first query has the width that is assumed for unmeasured library patterns."""
        each = distances_between(
            queries[:, question], self.embeddings[question], self.squares[question]
        )
        return np.where(self.unmeasured, each[0], each[1:].min(axis=0))

    def _drivers(self, pattern: Pattern, target: Embeddings) -> list[float]:
        """How much farther from the target the pattern would be without each crack."""
        if len(pattern.cracks) == 1:
            return [1.0]
        alone = np.stack(
            [draw_raster(pattern.model_copy(update={"cracks": (c,)})) for c in pattern.cracks]
        )
        runner_up, whole = np.sort(alone, axis=0)[-2:]
        rasters = np.concatenate([whole[None], np.where(alone == whole, runner_up, whole)])
        gaps = np.linalg.norm(self.network.embed(rasters)[:, PATTERN] - target, axis=1)
        losses = (gaps[1:] - gaps[0]).clip(0).astype(float) + 1e-9
        return (losses / losses.sum()).tolist()  # type: ignore[no-any-return]
