"""Estimating the height of a wall's courses, from what a model finds at several scales."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from inference.devices import best_device
from inference.errors import Unusable
from inference.segmentation.blocks import SMALLEST_BLOCK_PX, Blocks
from inference.segmentation.boxes import Box
from inference.segmentation.kinds import Kind
from inference.segmentation.networks import Network
from inference.segmentation.rasters import Floats, Mask
from inference.segmentation.resampling import Grid, reduced
from inference.segmentation.risk import THRESHOLDS
from inference.segmentation.signals import Source
from inference.segmentation.windows import read_window

PROBES, PROBE_PX = 6, 384
FEWEST_BLOCKS = 4


class Sighting(NamedTuple):
    """What a model makes of a raster at one scale."""

    reduction: float
    trust: float
    """The share of the area in blocks that look like blocks, and that other thresholds keep."""
    course_px: float
    """In the raster's own pixels. For rubble, the height of a typical stone."""


def sight(grid: Grid, frozen: Network, kind: Kind, reduction: float) -> Sighting:
    try:
        source = Source(reduced(grid, reduction), kind)
    except Unusable:  # Sparse data vanishes when reduced. Other faults will be met again.
        return Sighting(reduction, 0, 0)
    probes = list(_probes(source, frozen))
    seen = [_blocks_of(*probe) for probe in probes]
    weights, courses = np.concatenate([np.empty((2, 0)), *seen], axis=1)
    if np.count_nonzero(weights) < FEWEST_BLOCKS:
        return Sighting(reduction, 0, 0)
    course = np.quantile(courses, 0.5, weights=weights, method="inverted_cdf")
    trust = weights.sum() / sum(np.count_nonzero(valid) for _, valid in probes)
    return Sighting(reduction, float(trust), float(course * reduction))


def _probes(source: Source, frozen: Network) -> Iterator[tuple[Floats, Mask]]:
    """Probabilities in windows scattered over the data. Mostly empty ones are a last resort."""
    boxes = list(source.extent.pieces(PROBE_PX, PROBE_PX))
    filled: dict[Box, int] = {}
    for number in np.random.default_rng(0).permutation(len(boxes)):
        filled[boxes[number]] = int(np.count_nonzero(source.raster.read(boxes[number])[1]))
        if sum(count > PROBE_PX**2 / 2 for count in filled.values()) == PROBES:
            break
    device = best_device()
    for box in sorted(filled, key=filled.__getitem__, reverse=True)[:PROBES]:
        if filled[box]:
            window = read_window(source, box, stride=frozen.stride, margin=32)
            logits = frozen.to(device)(window.image.to(device))[0, *box.inside(window.box)]
            yield logits.sigmoid().cpu().numpy(), window.valid[box.inside(window.box)]


def _blocks_of(probability: Floats, valid: Mask) -> NDArray[np.float64]:
    """For each block: the area for which it is trusted, and its height with one joint."""
    valid = valid | ndimage.binary_closing(valid, iterations=4)
    joints = valid & (probability > 0.5)
    blocks = Blocks(valid & ~joints)
    if blocks.count < 2:
        return np.empty((2, 0))
    others = [Blocks(valid & (probability <= threshold)) for threshold in THRESHOLDS]
    steadiness = np.min([blocks.ious_with_nearest(other) for other in others], axis=0)
    likely = (blocks.areas >= SMALLEST_BLOCK_PX) & (blocks.areas < 0.6 * valid.sum())
    likely &= blocks.fullness > 0.85
    areas = blocks.areas * valid.sum() / blocks.areas.sum()
    inwards = ndimage.distance_transform_edt(np.pad(blocks.numbers > 0, 1))[1:-1, 1:-1]
    radii = np.zeros(blocks.count + 1)
    np.maximum.at(radii, blocks.numbers.ravel(), inwards.ravel())
    edges = sum(np.count_nonzero(np.diff(joints, axis=axis)) for axis in (0, 1))
    joint_px = 2 * joints.sum() / max(edges, 1)
    return np.array([areas * steadiness * likely, 2 * radii[1:] - 0.5 + joint_px])
