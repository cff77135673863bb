"""One figure for a patch, from 0 to 1: how much of its quality is likely to be missing."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from inference.segmentation.blocks import Blocks, without_specks
from inference.segmentation.rasters import Floats, Mask

MCD_WITNESSES, TTA_WITNESSES = 4, 12
"""How many samples are split into blocks. More change the ranking little, and cost time."""
THRESHOLDS = (0.2, 0.8)
NEGLIGIBLE_PX = 50


def block_risk(
    mask: Mask, probability: Floats, samples: Sequence[Mask], *, valid: Mask, agreement: float
) -> float:
    """Blocks are trusted if they survive other samples and thresholds, and look like blocks.

    `agreement` is the augmented samples' UMIOU, or 1 without any.
    """
    if not valid.all():  # Small holes must not cut a blank wall into pieces that look like blocks.
        valid = valid | ndimage.binary_closing(valid, iterations=4)
    return _risk(mask, probability, samples, valid, agreement, fullest_merger=np.inf)


def lining_risk(
    mask: Mask, probability: Floats, samples: Sequence[Mask], *, valid: Mask, agreement: float
) -> float:
    """As `block_risk`, for scans. Their edges are ragged, and they have stones beside bricks.

    A small hole takes after the nearest pixel, so that it neither breaks a joint nor is a block.
    """
    if not valid.all():
        nearest = tuple(ndimage.distance_transform_edt(~valid, None, False, True))
        valid = valid | ndimage.binary_closing(valid, iterations=4)
        mask, probability = without_specks(mask[nearest] | ~valid) & valid, probability[nearest]
        samples = [sample[nearest] for sample in samples]
    return _risk(mask, probability, samples, valid, agreement, fullest_merger=0.95)


def _risk(
    mask: Mask,
    probability: Floats,
    samples: Sequence[Mask],
    valid: Mask,
    agreement: float,
    *,
    fullest_merger: float,
) -> float:
    blocks = Blocks(valid & ~mask)
    if not blocks.count:
        return 1.0

    def stability(masks: Sequence[Mask]) -> float:
        return float(np.mean([blocks.ious_with_nearest(Blocks(valid & ~m)) for m in masks]))

    stable = stability([probability > threshold for threshold in THRESHOLDS])
    if samples:
        stable = (stable + stability(samples)) / 2
    unexplained = _unexplained(blocks, mask, valid, fullest_merger)
    return 1 - stable * (1 + agreement) / 2 * (1 - unexplained**2)


def area_risk(mask: Mask, probability: Floats, *, valid: Mask) -> float:
    """One minus the Dice to expect if each pixel is the target with its probability.

    An empty mask is therefore risky if the samples, taken together, saw something.
    """
    chances, marked = probability[valid].astype(float), mask[valid]
    overlap, total = chances[marked].sum(), chances.sum() + marked.sum()
    return float(1 - (2 * overlap + NEGLIGIBLE_PX) / (total + NEGLIGIBLE_PX))


def _unexplained(blocks: Blocks, mask: Mask, valid: Mask, fullest_merger: float) -> float:
    """The share of the patch that is not masonry as found, however sure the model is of it.

    That is a region that fills the patch, dwarfs the whole blocks, or is large and ragged, and
    joints that cover more than any wall's do. One fuller than `fullest_merger` is a large block.
    """
    shares = blocks.areas / valid.sum()
    odd = (shares > 0.75) | ((shares > 0.25) & (blocks.fullness < 0.8))
    if blocks.enclosed.sum() >= 3:
        huge = blocks.areas > 8 * np.median(blocks.areas[blocks.enclosed])
        odd |= huge & (blocks.fullness < fullest_merger)
    return float(min(1, shares[odd].sum() + max(0, 2 * mask[valid].mean() - 1)))
