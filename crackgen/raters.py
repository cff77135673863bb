"""Simulated raters. They look at the geometry alone, never at the archetype that produced it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from crackgen.patterns import Floats, Pattern, distance_along

QUESTIONS = ("pattern", "severity", "overall")
SIMILARITY_SCALE = ("Very dissimilar", "Dissimilar", "Similar", "Very similar")
TOP_SCORE = len(SIMILARITY_SCALE) - 1
STATIONS = 12
POSITION_WEIGHTS = np.array([1.2, 1.0])
DIRECTION_WEIGHT = 0.4
OPENINGS_GAP = 0.1
"""What it adds to the gap between two patterns that only one of their facades has openings."""
HALF_SCORE_GAP = 0.38
CANNOT_SAY = 0.007
"""The share of "I cannot say" answers in the paper's campaign."""


class _Impression(NamedTuple):
    """What a glance keeps: places along the cracks with their directions, and the crack's size."""

    features: Floats
    weights: Floats
    length: float
    widest_mm: float


def _impression(pattern: Pattern) -> _Impression:
    features, lengths = [], []
    for crack in pattern.cracks:
        points = pattern.facade.squeezed(np.array(crack.points_m)) / pattern.facade.size
        along = distance_along(points)
        stations = np.linspace(0, along[-1], STATIONS)
        places = np.column_stack([np.interp(stations, along, axis) for axis in points.T])
        index = np.arange(STATIONS)
        dx, dy = (places[np.minimum(index + 4, STATIONS - 1)] - places[np.maximum(index - 4, 0)]).T
        doubled = 2 * np.arctan2(dy, dx)  # A line has a direction, but no head or tail.
        direction = DIRECTION_WEIGHT / 2 * np.column_stack([np.cos(doubled), np.sin(doubled)])
        features.append(np.hstack([places * POSITION_WEIGHTS, direction]))
        lengths.append(distance_along(places[[0, 4, 7, -1]])[-1] + 1e-3)
    weights = np.repeat(lengths, STATIONS)
    return _Impression(
        np.vstack(features), weights / weights.sum(), sum(lengths), pattern.widest_mm or 0.0
    )


def judge(first: Pattern, second: Pattern) -> Floats:
    """The three scores, 0 to 3, of a rater without bias or noise."""
    a, b = _impression(first), _impression(second)
    squares = ((a.features[:, None] - b.features[None]) ** 2).sum(axis=2)
    gap_squared = (squares.min(axis=1) @ a.weights + squares.min(axis=0) @ b.weights) / 2
    if bool(first.facade.openings) != bool(second.facade.openings):
        gap_squared += OPENINGS_GAP**2
    pattern = 0.5 ** (np.sqrt(gap_squared) / HALF_SCORE_GAP) ** 1.5
    width_gap = np.log((a.widest_mm + 4) / (b.widest_mm + 4))
    length_gap = np.log((a.length + 0.15) / (b.length + 0.15))
    severity = 0.5 ** (np.hypot(width_gap, 0.5 * length_gap) / 0.5) ** 1.5
    return TOP_SCORE * np.array([pattern, severity, pattern * (0.6 + 0.4 * severity)])


@dataclass(frozen=True)
class SimulatedRater:
    """Reads each question a little high or low, and is not quite consistent."""

    bias: Floats
    noise: Floats

    @classmethod
    def draw(cls, rng: np.random.Generator, *, carelessness: float = 1.0) -> Self:
        """A carelessness of 1 stands for an expert, and 2 for a novice."""
        noise = np.array([0.30, 0.40, 0.32]) * rng.uniform(0.8, 1.2)
        return cls(rng.normal(0, 0.15 * carelessness, len(QUESTIONS)), noise * carelessness)

    def rate(self, scores: Floats, rng: np.random.Generator) -> dict[str, int | None]:
        """Answers to a pair whose true scores are given; None is "I cannot say"."""
        seen = (scores + rng.normal(self.bias, self.noise)).round().clip(0, TOP_SCORE)
        return {
            question: None if rng.random() < CANNOT_SAY else int(value)
            for question, value in zip(QUESTIONS, seen, strict=True)
        }
