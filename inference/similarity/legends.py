"""Crack widths from the colours of a picture that Fissura drew, at any size or compression."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from crackgen.patterns import Floats
from crackgen.pictures import (
    BASELINE_PX,
    FACADE_BOX_PX,
    LEGEND_PX,
    RAMP,
    RAMP_MM,
    SIZE_PX,
    UNMEASURED_COLOUR,
)
from inference.similarity.ink import Pixels

COLOUR_TOLERANCE = 25


def read_widths(pixels: Pixels, corners: Floats, lines: list[Floats]) -> Sequence[Floats | None]:
    """The width at each point of each line, or None for each if there is no legend to go by."""
    if not _has_legend(pixels, corners):
        return [None] * len(lines)
    widths: list[Floats | None] = []
    for line in lines:
        # The darkest of the nearest pixels is the least mixed with the wall's colour.
        near = np.stack([_colours(pixels, line + np.array(step) - 1) for step in np.ndindex(3, 3)])
        darkest = near[near.sum(axis=2).argmin(axis=0), np.arange(len(line))]
        nearest = ((darkest[:, None] - [*RAMP, UNMEASURED_COLOUR]) ** 2).sum(axis=2).argmin(axis=1)
        if np.median(nearest) >= len(RAMP):
            widths.append(None)
        else:
            widths.append(
                ndimage.median_filter(RAMP_MM.take(nearest, mode="clip"), 5, mode="mirror")
            )
    return widths


def _has_legend(pixels: Pixels, corners: Floats) -> bool:
    scale = (np.ptp(corners, axis=0) / FACADE_BOX_PX).max()
    left, top, right, bottom = LEGEND_PX
    probes = np.arange(6, len(RAMP) - 5, 6)
    x = left + (right - left) * probes / (len(RAMP) - 1) - SIZE_PX[0] / 2
    y = np.full(len(probes), (top + bottom) / 2 - BASELINE_PX)
    seen = _colours(pixels, corners[:2].mean(axis=0) + scale * np.c_[x, y])
    return bool(abs(seen - RAMP[probes]).mean() < COLOUR_TOLERANCE)


def _colours(pixels: Pixels, points: Floats) -> Floats:
    x, y = points.round().clip(0, np.array(pixels.shape[1::-1]) - 1).astype(int).T
    return np.asarray(pixels[y, x], float)
