"""Scores of a mask against the truth, by their standard definitions. None means undefined."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from inference.segmentation.blocks import Blocks
from inference.segmentation.rasters import Mask


class Confusion(NamedTuple):
    hits: int
    false_alarms: int
    misses: int
    rejections: int


def confusion(mask: Mask, truth: Mask, known: Mask) -> Confusion:
    said, real = mask & known, truth & known
    hits, n_said, n_real, n = (int(np.count_nonzero(m)) for m in (said & real, said, real, known))
    return Confusion(hits, n_said - hits, n_real - hits, n - n_said - n_real + hits)


def pixel_scores(counts: Confusion) -> dict[str, float | None]:
    tp, fp, fn, tn = counts
    iou, recall, specificity = _ratio(tp, tp + fp + fn), _ratio(tp, tp + fn), _ratio(tn, tn + fp)
    return {
        "dice": _ratio(2 * tp, 2 * tp + fp + fn),
        "iou": iou,
        "precision": _ratio(tp, tp + fp),
        "recall": recall,
        "specificity": specificity,
        "global_accuracy": _ratio(tp + tn, sum(counts)),
        "balanced_accuracy": _halfway(recall, specificity),
        "mean_iou": _halfway(iou, _ratio(tn, tn + fp + fn)),
        "matthews": _ratio(tp * tn - fp * fn, sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
    }


def blockwise_iou(found: Blocks, truth: Blocks) -> float:
    """The tunnel paper's: the mean over found blocks, so that a merger of ten counts only once."""
    return float(found.ious_with_nearest(truth).mean()) if found.count else float(not truth.count)


def panoptic_quality(found: Blocks, truth: Blocks) -> float:
    """Kirillov et al. (2019): the IoUs above a half, over the mean of the two counts of blocks."""
    ious, count = found.overlaps(truth)[2], found.count + truth.count
    return float(2 * ious[ious > 0.5].sum() / count) if count else 1.0


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _halfway(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else (first + second) / 2
