"""Grey of any depth as 8-bit levels, without making defects of a sound deck's noise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inference.segmentation.labels import UNLABELLED
from inference.segmentation.rasters import Floats

WHITE = UNLABELLED - 1
"""The last level stands for no data."""
MOST_NOISE_LEVELS = 1.5
NOISE_LAG_PX = 3
"""Resampling makes the nearest pixels' noise alike."""


class Levels(NamedTuple):
    black: float = 0
    step: float = 1

    def of(self, values: Floats) -> Floats:
        return ((values - self.black) / self.step).round().clip(0, WHITE).astype(np.float32)


def widened_by(values: Floats) -> int | None:
    """The factor by which an 8-bit picture was saved in 16 bits, if these are of one."""
    return next((factor for factor in (257, 256) if not (values % factor).any()), None)


def levels_for(windows: Sequence[Floats]) -> Levels:
    """A picture keeps the contrast that it was given. A sensor's counts have yet to be given one.

    They fill the levels, unless that would stretch their noise.
    """
    values = np.concatenate([window[~np.isnan(window)] for window in windows])
    low, high = np.quantile(values, [0.001, 0.999]).tolist()
    if low >= 0 and high <= 255:
        return Levels(step=1 / 255 if high <= 1 and (values % 1).any() else 1)
    if factor := widened_by(values):
        return Levels(step=factor)
    if low >= 0 and 2**14 < high - low < 2**16:
        return Levels(step=257)
    pairs = [np.abs(window[:, NOISE_LAG_PX:] - window[:, :-NOISE_LAG_PX]) for window in windows]
    noise = np.nanmedian(np.concatenate([*pairs, [0]], axis=None)) / 0.954  # As a deviation.
    step = max((high - low) / WHITE, float(noise) / MOST_NOISE_LEVELS, 1)
    return Levels((low + high - step * WHITE) / 2, step)
