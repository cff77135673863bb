"""How well predicted mean ratings match the raters' means."""

import numpy as np

from crackgen.patterns import Floats


def r_squared(truth: Floats, predicted: Floats) -> float | None:
    """The share of variance explained; undefined where the truth does not vary."""
    if len(truth) < 2 or np.ptp(truth) == 0:
        return None
    return float(1 - ((truth - predicted) ** 2).mean() / truth.var())


def macro_mae(truth: Floats, predicted: Floats) -> float | None:
    """Mean absolute error, averaged over the levels that the truth rounds to (MA-MAE).

    Baccianella, Esuli and Sebastiani (2009) define it for whole classes; a mean rating belongs to
    the nearest one, and a half goes up.
    """
    if len(truth) == 0:
        return None
    levels, errors = np.floor(truth + 0.5), abs(truth - predicted)
    return float(np.mean([errors[levels == level].mean() for level in np.unique(levels)]))
