"""How wrong a model is where nobody has looked, from random patches where somebody has."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inference.segmentation.blocks import Blocks
from inference.segmentation.labels import UNLABELLED, Labels

LEAST_IOU = 0.75
DRAWS = 4000


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float


def wrong_share(found: Labels, reviewed: Labels) -> float:
    """The share of the blocks' area that lies in blocks with no close match among those found."""
    known = (found != UNLABELLED) & (reviewed != UNLABELLED)
    real, said = Blocks(known & (reviewed == 0)), Blocks(known & (found == 0))
    if not real.count:
        return float(said.count > 0)
    matched, _, ious = real.overlaps(said)
    return float(1 - real.areas[matched[ious > LEAST_IOU]].sum() / real.areas.sum())


def estimate(shares: Sequence[float], *, skipped: int = 0) -> Estimate:
    """The mean of shares from 0 to 1, with bounds that each hold 19 times in 20.

    They are Gaffke's (2005): a Bayesian bootstrap with one more value, the worst possible. Unlike
    Student's interval, it allows for a rare bad patch that the sample missed. A patch that was
    drawn and then skipped may hold anything, so it counts as one more such value.
    """
    weights = np.random.default_rng(0).dirichlet([*np.ones(len(shares)), 1 + skipped], DRAWS)
    seen = weights[:, :-1] @ np.asarray(shares)
    low, high = np.quantile(seen, 0.05), np.quantile(seen + weights[:, -1], 0.95)
    return Estimate(float(np.mean(shares)), float(low), float(high))
