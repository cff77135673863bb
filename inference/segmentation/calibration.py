"""From risk to the quality to expect, with an interval, learnt from a few labelled patches."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

LEVEL = 0.9
FEWEST_PATCHES = 19
"""With fewer, 90 % could not be promised with a patch to spare."""


class Expectation(NamedTuple):
    quality: float
    low: float
    high: float


class Calibration(BaseModel, frozen=True, allow_inf_nan=False):
    """Quality falls in a line with risk, and scatters about that line in proportion to risk."""

    intercept: float
    slope: float
    scatter: float
    highest_risk: float
    patches: int
    data: str
    simulated: bool = False
    sampled: tuple[bool, bool] = (True, True)
    """Whether its risks drew on MCD and on TTA. Risk without them is on another scale."""

    def expect(self, risk: float) -> Expectation:
        """Above the risks that were seen, no quality is ruled out as too low."""
        quality, margin = self.intercept + self.slope * risk, self.scatter * _scale(risk)
        low = quality - margin if risk <= self.highest_risk else 0
        return Expectation(*np.clip([quality, low, quality + margin], 0, 1).tolist())


def calibrate(
    risks: Sequence[float], qualities: Sequence[float], *, data: str
) -> Calibration | None:
    """The interval is conformal, from the errors of lines that each leave one patch out."""
    if len(risks) < FEWEST_PATCHES:
        return None
    scales = np.array([_scale(risk) for risk in risks])
    design, observed = np.column_stack([1 / scales, risks / scales]), qualities / scales
    if np.ptp(risks) < 1e-6 or np.linalg.lstsq(design, observed)[0][1] > 0:
        design[:, 1] = 0  # More risk never promises more quality.
    inverse = np.linalg.pinv(design)
    line, leverage = inverse @ observed, (design * inverse.T).sum(axis=1)
    errors = np.sort(abs(observed - design @ line) / (1 - leverage).clip(1e-6))
    return Calibration(
        intercept=line[0],
        slope=line[1],
        scatter=errors[ceil(LEVEL * (len(risks) + 1)) - 1],
        highest_risk=max(risks),
        patches=len(risks),
        data=data,
    )


def _scale(risk: float) -> float:
    return 0.05 + risk
