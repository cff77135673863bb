"""Choosing the scale at which to see a deck whose pixel size is not known."""

import numpy as np
from scipy import ndimage

from inference.decks.contrasts import NARROWEST_PX, Contrast
from inference.errors import Unusable
from inference.segmentation.kinds import KINDS
from inference.segmentation.networks import Network
from inference.segmentation.rasters import Floats, Mask
from inference.segmentation.resampling import Grid, reduced
from inference.segmentation.sampling import Sampler
from inference.segmentation.signals import Source

REDUCTIONS = (4, 2)
PROBE_PX, PROBES = 320, 4
LEAST_HALF_WIDTH_PX = 6
"""At a scale where the defects found are typically narrower, a finer one is tried."""
LEAST_SHARE, SURE, STEEPER = 0.004, 0.8, 1.5


def guessed_reduction(mosaic: Grid, frozen: Network, *, night: bool) -> float:
    """The greatest at which the model is sure of defects that are still wide enough to outline."""
    for reduction in REDUCTIONS:
        if min(mosaic.extent.shape) < reduction * NARROWEST_PX:
            continue
        try:
            seen = reduced(Contrast(mosaic, reduction=reduction, night=night), reduction)
            source = Source(seen, KINDS["delamination"])
        except Unusable:  # Sparse data vanishes when reduced. Other faults will be met again.
            continue
        if _half_width_px(source, frozen) >= LEAST_HALF_WIDTH_PX:
            return reduction
    return 1


def _half_width_px(source: Source, frozen: Network) -> float:
    """Of the defect that holds the median pixel found, or 0 if hardly any is found."""
    boxes = list(source.extent.pieces(PROBE_PX, PROBE_PX))
    widths: list[Floats] = []
    assessed_px = 0
    for number in np.random.default_rng(0).permutation(len(boxes)):
        if len(widths) < PROBES and source.read(boxes[number])[1].any():
            sampler = Sampler(frozen, source, boxes[number])
            chances = sampler.plain().cpu().numpy() * sampler.valid
            defects, count = ndimage.label(chances > 0.5)
            depths = ndimage.distance_transform_edt(np.pad(defects, 1))[1:-1, 1:-1]
            deepest = np.asarray(ndimage.maximum(depths, defects, range(count + 1)))
            sure = (chances > SURE) & _has_edges(source.read(boxes[number])[0][0], defects > 0)
            widths.append(deepest[defects[sure]])
            assessed_px += int(sampler.valid.sum())
    found = np.concatenate(widths)
    return float(np.median(found)) if len(found) > LEAST_SHARE * assessed_px else 0


def _has_edges(plane: Floats, found: Mask) -> bool:
    """Seen small, a vignetted frame looks like one defect, but is no steeper at its outline."""
    slopes = ndimage.gaussian_gradient_magnitude(plane, 1.5)
    outline = ndimage.binary_dilation(found) & ~found
    return bool(outline.any() and np.median(slopes[outline]) > STEEPER * np.median(slopes[~found]))
