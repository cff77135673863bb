"""The delaminated share of a deck, and the range in which the truth lies nine times in ten."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import floor, log
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from inference.segmentation.calibration import FEWEST_PATCHES, LEVEL
from inference.segmentation.rasters import Floats

STARTER_RANGE = Path(__file__).parent / "starter" / "range.json"
LEAST_DOUBT_PERCENT = 0.3
"""A defect that leaves no trace leaves no doubt either."""
OUTLINE_SHARE = 0.3
"""Doubt under this share of what is found lies mostly on outlines, where errors cancel."""


@dataclass
class Share:
    """Of a deck or a span, gathered a piece at a time."""

    assessed_px: int = 0
    found_px: int = 0
    doubtful_px: float = 0
    """How many pixels the model itself expects to have wrong."""

    def add(self, probability: Floats) -> None:
        """NaN is not assessed."""
        chances = probability[np.isfinite(probability)]
        self.assessed_px += chances.size
        self.found_px += int(np.count_nonzero(chances > 0.5))
        self.doubtful_px += float(np.minimum(chances, 1 - chances).sum(dtype=float))

    @property
    def percent(self) -> float:
        return 100 * self.found_px / self.assessed_px

    @property
    def doubt_percent(self) -> float:
        lasting = self.doubtful_px / (self.doubtful_px + OUTLINE_SHARE * self.found_px or 1)
        return 100 * lasting * self.doubtful_px / self.assessed_px + LEAST_DOUBT_PERCENT


class Margins(BaseModel, frozen=True):
    """How far the truth may lie from the share found, in multiples of the model's doubt."""

    below: float
    above: float
    decks: int
    fingerprint: str
    """Of the model with which they were measured."""
    by_area: list[tuple[float, float, float]] = []
    """Areas in m², from the least, each with its own multiples below and above."""

    def around(self, share: Share, *, area_m2: float | None = None) -> tuple[float, float]:
        """`area_m2` is the assessed area. Past the areas measured, the nearest one holds."""
        percent, doubt, below, above = share.percent, share.doubt_percent, self.below, self.above
        if area_m2 and self.by_area:
            areas_m2, *multiples = np.transpose(self.by_area)
            below, above = (np.interp(log(area_m2), np.log(areas_m2), m).item() for m in multiples)
        return max(0.0, percent - below * doubt), min(100.0, percent + above * doubt)


def calibrated(
    shares: Sequence[Share], true_percents: Sequence[float], *, fingerprint: str
) -> Margins:
    """Split conformal: each end leaves out half of the decks that the range may miss."""
    if len(shares) < 2 * FEWEST_PATCHES + 1:
        raise ValueError(f"A range needs at least {2 * FEWEST_PATCHES + 1} decks to calibrate it.")
    errors = sorted(
        (truth - share.percent) / share.doubt_percent
        for share, truth in zip(shares, true_percents, strict=True)
    )
    rank = floor((1 - LEVEL) / 2 * (len(errors) + 1) + 1e-9)
    below, above = max(0, -errors[rank - 1]), max(0, errors[-rank])
    return Margins(below=below, above=above, decks=len(errors), fingerprint=fingerprint)


@cache
def starter_margins() -> Margins:
    return Margins.model_validate_json(STARTER_RANGE.read_text())
