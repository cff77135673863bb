"""Scoring a model on labelled rasters, and asking whether its doubts find its errors."""

from collections.abc import Callable, Iterator, Sequence
from math import inf
from time import monotonic
from typing import NamedTuple

import numpy as np

from inference.segmentation.assessing import Assessed, Finding, assess_tile
from inference.segmentation.blocks import Blocks
from inference.segmentation.calibration import calibrate
from inference.segmentation.cards import USUAL, Evaluation, Ranking, Samples
from inference.segmentation.coverage import errors_found, spearman, spearman_interval
from inference.segmentation.examples import Example, labelled_tiles
from inference.segmentation.kinds import Kind
from inference.segmentation.labels import TARGET, UNLABELLED
from inference.segmentation.networks import Network
from inference.segmentation.scores import (
    Confusion,
    blockwise_iou,
    confusion,
    panoptic_quality,
    pixel_scores,
)

DOUBTS = {"risk": 1, "mcd_avc": 1, "tta_avc": 1, "mcd_umiou": -1, "tta_umiou": -1}
"""UMIOU falls as doubt rises, so its sign is turned."""


class Marked(NamedTuple):
    """A patch, against its labels."""

    image: str
    finding: Finding
    counts: Confusion
    quality: float
    panoptic: float | None


def evaluate(
    network: Network,
    kind: Kind,
    examples: Sequence[Example],
    *,
    data: str,
    simulated: bool = False,
    samples: Samples = USUAL,
    seconds: float = inf,
    progress: Callable[[float], None] = lambda share: None,
) -> Evaluation:
    """Tiles are taken in a fixed random order, so those scored in time stand for the rest."""
    frozen, deadline = network.frozen(), monotonic() + seconds
    patches: list[Marked] = []
    tiles = labelled_tiles(examples, patches_a_side=frozen.patches_a_side)
    for number, (example, tile) in enumerate(tiles, 1):
        patches += mark(example, assess_tile(example, tile, frozen, kind, samples), kind)
        progress(number / len(tiles))
        if monotonic() > deadline:
            break
    return summarise(patches, samples, data=data, simulated=simulated)


def mark(example: Example, assessed: Assessed, kind: Kind) -> Iterator[Marked]:
    box = assessed.tile.judged
    labels = example.labels(box)
    planes = np.stack([assessed.mask, labels == TARGET, labels != UNLABELLED])
    for finding in assessed.findings:
        counts = confusion(*planes[:, *finding.patch.box.inside(box)])
        if not sum(counts):
            continue
        mask, truth, known = planes[:, *finding.patch.judged.inside(box)]
        if kind.encloses_blocks:
            found, real = Blocks(known & ~mask), Blocks(known & ~truth)
            quality, panoptic = blockwise_iou(found, real), panoptic_quality(found, real)
        else:
            dice = pixel_scores(confusion(mask, truth, known))["dice"]
            quality, panoptic = 1 if dice is None else dice, None
        yield Marked(example.name, finding, counts, quality, panoptic)


def summarise(
    patches: Sequence[Marked], samples: Samples, *, data: str, simulated: bool
) -> Evaluation:
    """Pixel scores pool all pixels. Block scores are means over patches, weighted by area."""
    areas = np.array([sum(patch.counts) for patch in patches])
    qualities = np.array([patch.quality for patch in patches])
    scores = pixel_scores(Confusion(*np.sum([p.counts for p in patches], axis=0).tolist()))
    errors = np.array([p.counts.false_alarms + p.counts.misses for p in patches], float)
    if panoptic := [patch.panoptic for patch in patches if patch.panoptic is not None]:
        scores["blockwise_iou"] = float(np.average(qualities, weights=areas))
        scores["panoptic_quality"] = float(np.average(panoptic, weights=areas))
        errors = areas * (1 - qualities)
    images, rankings = [patch.image for patch in patches], {}
    for name, sign in DOUBTS.items():
        doubts = sign * np.array([getattr(patch.finding, name) for patch in patches])
        if not np.isnan(doubts).any():
            rankings[name] = Ranking(
                spearman=spearman(doubts, qualities),
                interval=spearman_interval(doubts, qualities, groups=images),
                found=errors_found(doubts, errors=errors, areas=areas),
            )
    risks = [patch.finding.risk for patch in patches]
    calibration = calibrate(risks, qualities.tolist(), data=data)
    origin = {"simulated": simulated, "sampled": samples.sampled}
    return Evaluation(
        data=data,
        simulated=simulated,
        images=len(set(images)),
        patches=len(patches),
        scores=scores,
        rankings=rankings,
        calibration=calibration and calibration.model_copy(update=origin),
    )
