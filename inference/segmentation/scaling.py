"""Choosing the scale at which a model sees a wall's blocks best."""

from statistics import fmean

import numpy as np

from inference.errors import Unusable
from inference.segmentation.assessing import assess_tile
from inference.segmentation.boxes import PATCH_PX, Box, Patch, Tile
from inference.segmentation.cards import Samples
from inference.segmentation.kinds import Kind
from inference.segmentation.networks import Network
from inference.segmentation.resampling import Grid, reduced
from inference.segmentation.signals import Source

REDUCTIONS = (1, 2, 4, 8, 16)
PROBES = 5
GOOD_RISK, POOR_RISK, WORTHWHILE = 0.1, 0.4, 0.02


def best_reduction(grid: Grid, frozen: Network, kind: Kind) -> float:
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
