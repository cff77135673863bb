"""Ruled lines that belong to the building and are not cracks: sills, lintels and floors."""

import numpy as np

from crackgen.patterns import Floats
from inference.similarity.ink import Mask

SILL_DEPTH, SILL_OVERHANG, SILL_THICKNESS = 0.08, 0.035, 0.008
FLOOR_THICKNESS = 0.012


def _covers(x: Floats, left: float, right: float) -> float:
    """The share of the span over which there is a line."""
    return float((np.histogram(x, 20, (left, right))[0] > 0).mean())


def is_clutter(points: Floats, boxes: list[Floats]) -> Mask:
    """For the points of all lines, in the unit square, with the openings' boxes."""
    x, y = points.T
    clutter = np.zeros(len(points), bool)
    for left, bottom, right, top in boxes:
        beside = (x > left - SILL_OVERHANG) & (x < right + SILL_OVERHANG)
        depths = np.arange(0, SILL_DEPTH, SILL_THICKNESS)
        for height in np.r_[bottom - depths, top + depths]:
            band = beside & (abs(y - height) < SILL_THICKNESS)
            overhangs = (x[band] < left).any() and (x[band] > right).any()
            if overhangs or _covers(x[band], left, right) > 0.9:
                clutter |= band
    floors = np.zeros(len(points), bool)
    for height in np.arange(0, 1, FLOOR_THICKNESS / 2):
        band = abs(y - height) < FLOOR_THICKNESS
        if _covers(x[band], 0, 1) == 1:
            floors |= band
    # A ruled line with nothing else on the wall is how someone has drawn a horizontal crack.
    return clutter | floors if (~clutter & ~floors).sum() > 0.04 * floors.sum() else clutter
