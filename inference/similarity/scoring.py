"""The three scores of a pair of patterns. docs/calibrating.md has a worked example."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from crackgen import Pattern
from crackgen.rasters import ASSUMED_WIDTH_MM, draw_raster
from crackgen.raters import QUESTIONS
from inference.similarity.cards import STARTER, read_card
from inference.similarity.errors import NotAPattern
from inference.similarity.files import load_network
from inference.similarity.network import BATCH, SiameseNetwork

PATTERN, SEVERITY, OVERALL = range(3)

Embeddings = NDArray[np.float32]
Model = SiameseNetwork | str | PathLike[str] | None


@dataclass(frozen=True)
class Similarity:
    """The mean ratings to expect, from 0 (very dissimilar) to 3 (very similar)."""

    pattern: float
    severity: float | None
    overall: float
    spread: dict[str, tuple[float, ...] | None]
    """For each question, the chance that a rater answers 0, 1, 2 and 3."""


def score_pair(first: Pattern, second: Pattern, *, model: Model = None) -> Similarity:
    """`model` is a network or a model file; by default the starter, of simulated ratings."""
    return score_pairs([(first, second)], model=model)[0]


def score_pairs(
    pairs: Iterable[tuple[Pattern, Pattern]], *, model: Model = None
) -> list[Similarity]:
    """Where a width is unknown there is no severity, and the two are taken to be equally wide."""
    network, remaining = _network_of(model), iter(pairs)
    scored: list[Similarity] = []
    while batch := list(islice(remaining, BATCH)):
        for number, pair in enumerate(batch, len(scored) + 1):
            if not all(pattern.cracks for pattern in pair):
                raise NotAPattern(f"A facade of pair {number} has no cracks, so it has no score.")
        scored += similarities(network, _distances(network, batch))
    return scored


def similarities(network: SiameseNetwork, distances: Embeddings) -> list[Similarity]:
    """From distances shaped (pairs, questions), with NaN where there is no severity."""
    found = []
    for chances in network.chances(distances).astype(float):
        pattern, severity, overall = (chances @ np.arange(chances.shape[1])).tolist()
        spread = {
            question: None if np.isnan(row).any() else tuple(row.tolist())
            for question, row in zip(QUESTIONS, chances, strict=True)
        }
        found.append(Similarity(pattern, None if np.isnan(severity) else severity, overall, spread))
    return found


def embed_patterns(network: SiameseNetwork, patterns: Sequence[Pattern]) -> Embeddings:
    """A row for each pattern, for `Index`. Its severity is NaN where a width is unknown."""
    batches = []
    for start in range(0, len(patterns), BATCH):
        batch = patterns[start : start + BATCH]
        known = np.array([pattern.widest_mm is not None for pattern in batch])
        drawn = [
            draw_raster(
                pattern if measured else pattern.with_widest(ASSUMED_WIDTH_MM),
                lines=network.reads_lines,
            )
            for pattern, measured in zip(batch, known, strict=True)
        ]
        batches.append(network.embed_for_search(np.stack(drawn)))
        batches[-1][~known, SEVERITY] = np.nan
    return np.concatenate(batches)


def _distances(network: SiameseNetwork, pairs: Sequence[tuple[Pattern, Pattern]]) -> Embeddings:
    known = np.array([None not in (first.widest_mm, second.widest_mm) for first, second in pairs])
    rows: dict[Pattern, int] = {}  # One pattern is often compared with many.
    sides = [
        [
            rows.setdefault(p if measured else p.with_widest(ASSUMED_WIDTH_MM), len(rows))
            for p in pair
        ]
        for pair, measured in zip(pairs, known, strict=True)
    ]
    first, second = embed_patterns(network, list(rows))[np.transpose(sides)]
    distances: Embeddings = np.linalg.norm(first - second, axis=2)[:, : len(QUESTIONS)]
    distances[~known, SEVERITY] = np.nan
    return distances


@cache
def _starter() -> SiameseNetwork:
    return load_network(STARTER)


def _network_of(model: Model) -> SiameseNetwork:
    if model is None:
        return _starter()
    if isinstance(model, SiameseNetwork):
        return model
    if not read_card(Path(model)).answers_queries:
        raise ValueError(f"{model} did not learn pattern, severity and overall. Choose another.")
    return load_network(Path(model))
