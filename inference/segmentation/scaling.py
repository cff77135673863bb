"""Choosing the scale at which a model sees a wall's blocks best."""

from statistics import fmean

import numpy as np

from inference.errors import Unusable
from inference.segmentation.assessing import assess_tile
from inference.segmentation.boxes import PATCH_PX, Box, Patch, Tile
from inference.segmentation.cards import Samples
from inference.segmentation.courses import sight
from inference.segmentation.kinds import Kind
from inference.segmentation.networks import Network
from inference.segmentation.resampling import Grid, reduced
from inference.segmentation.signals import Source

REDUCTIONS = (1, 2, 4, 8, 16)
PROBES = 5
GOOD_RISK, POOR_RISK, WORTHWHILE = 0.1, 0.4, 0.02
LOWEST_COURSE_PX, HIGHEST_COURSE_PX = 10.5, 130
ENLARGED_COURSE_PX, REDUCED_COURSE_PX = 13, 70
"""Courses outside that range are brought to these heights."""
LEAST_REDUCTION, NARROWEST_VIEW_PX = 0.35, 48
LEAST_TRUST, GOOD_TRUST, CLEARLY_BETTER = 0.15, 0.6, 0.04


def reduction_for(course_px: float) -> float:
    """What brings courses of this height, in a depth map, into the range that models see best."""
    if course_px < LOWEST_COURSE_PX:
        return round(max(course_px / ENLARGED_COURSE_PX, LEAST_REDUCTION), 2)
    return round(course_px / REDUCED_COURSE_PX, 1) if course_px > HIGHEST_COURSE_PX else 1


def best_reduction(grid: Grid, frozen: Network, kind: Kind) -> float:
    """How many times smaller the model should see the raster. Below 1, it is enlarged."""
    choose = _by_course_height if kind.signal == "relief" else _by_risk
    return choose(grid, frozen, kind)


def _by_course_height(grid: Grid, frozen: Network, kind: Kind) -> float:
    """The height is read at the scale where the blocks found are the most convincing."""
    best = sight(grid, frozen, kind, 1)
    if best.trust >= GOOD_TRUST and best.course_px <= REDUCED_COURSE_PX:
        return reduction_for(best.course_px)
    for reduction in (*REDUCTIONS[1:], 0.5):
        needless = best.trust >= GOOD_TRUST and (
            reduction < 1 or 2 * best.course_px < reduction * REDUCED_COURSE_PX
        )
        if needless or min(grid.extent.shape) < reduction * NARROWEST_VIEW_PX:
            continue
        seen = sight(grid, frozen, kind, reduction)
        if seen.trust > best.trust + CLEARLY_BETTER:
            best = seen
    if best.trust < LEAST_TRUST:
        return 1
    if (reduction := reduction_for(best.course_px)) == 1 and best.course_px > REDUCED_COURSE_PX:
        # Rubble and worn blocks of this size can have joints that are too wide or too vague.
        return max(1, min(best.reduction, round(2 * best.course_px / REDUCED_COURSE_PX, 1)))
    return reduction


def _by_risk(grid: Grid, frozen: Network, kind: Kind) -> float:
    """A close or large photo has wider joints than a model can see across, so it is reduced.

    A few places are tried at each size. One is taken only if its blocks are clearly steadier.
    """
    chosen, least = 1, 1.0
    for reduction in REDUCTIONS if kind.encloses_blocks else ():
        if min(grid.extent.shape) < max(2, reduction) * PATCH_PX or least < GOOD_RISK:
            break
        try:
            risk = _probed_risk(Source(reduced(grid, reduction), kind), frozen, kind)
        except Unusable:  # Sparse data vanishes when reduced. Other faults will be met again.
            break
        if reduction == 1 or risk < min(least - WORTHWHILE, POOR_RISK):
            chosen, least = reduction, risk
        elif least < POOR_RISK:
            break
    return chosen


def _probed_risk(source: Source, frozen: Network, kind: Kind) -> float:
    room = np.array(source.extent.shape) - PATCH_PX
    places = (0.5 + np.arange(4 * PROBES)[:, None] * np.sqrt([2, 3])) % 1
    risks: list[float] = []
    for top, left in (places * room).astype(int).tolist():
        box = Box(top, left, top + PATCH_PX, left + PATCH_PX)
        if len(risks) < PROBES and source.read(box)[1].mean() > 0.5:
            tile = Tile(box, [Patch(0, 0, box, box)])
            risks.append(
                assess_tile(source, tile, frozen, kind, Samples(mcd=0, tta=0)).findings[0].risk
            )
    return fmean(risks) if risks else 1.0
