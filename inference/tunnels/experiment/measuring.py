"""Testing a network on a patch, with and without added noise."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from inference.segmentation import noise
from inference.segmentation.assessing import assess_tile
from inference.segmentation.boxes import tiles
from inference.segmentation.cards import Samples
from inference.segmentation.coverage import spearman, spearman_interval
from inference.segmentation.draws import PERLIN_CELL_PX
from inference.segmentation.evaluation import DOUBTS, mark
from inference.segmentation.examples import HAS_DATA, STEPS_A_UNIT, Example
from inference.segmentation.networks import Network
from inference.segmentation.scores import pixel_scores
from inference.tunnels.experiment.design import JOINTS
from inference.tunnels.experiment.results import Correlation, Measurement
from inference.tunnels.experiment.sizing import redrawn


class Specimen(NamedTuple):
    """A test patch. As in the paper, a network sees nothing around it."""

    example: Example
    top: int
    left: int
    seed: int

    def with_noise(self, level: float) -> Example:
        """Gaussian and Perlin noise, each with this standard deviation in the network's input.

        The seed fixes the pattern, so networks and levels are compared on the same one.
        """
        rng, planes = np.random.default_rng(self.seed), self.example.planes.copy()
        shape = self.example.extent.shape
        added = rng.standard_normal(shape, np.float32)
        added += noise.anywhere(noise.perlin(PERLIN_CELL_PX), shape, rng)
        planes[0] += (level * STEPS_A_UNIT * added * planes[HAS_DATA]).round().astype(np.int16)
        return replace(self.example, planes=planes)


def measure(
    frozen: Network, specimen: Specimen, level: float, samples: Samples | None, *, redraw: bool
) -> Measurement:
    """`redraw` is for a model that learnt to draw joints at another width than the labels'."""
    example = specimen.with_noise(level)
    (tile,) = tiles(example.extent, patches_a_side=1)
    assessed = assess_tile(example, tile, frozen, JOINTS, samples or Samples(mcd=0, tta=0))
    if redraw:
        assessed = replace(assessed, mask=redrawn(assessed.mask) & assessed.valid)
    (marked,) = mark(example, assessed, JOINTS)
    doubts = {name: getattr(marked.finding, name) for name in DOUBTS} if samples else {}
    return Measurement(
        tunnel=example.structure,
        image=example.name,
        top=specimen.top,
        left=specimen.left,
        noise=level,
        blockwise_iou=marked.quality,
        panoptic_quality=marked.panoptic,
        joint_iou=pixel_scores(marked.counts)["iou"] or 0,
        **doubts,
    )


def correlations(measurements: list[Measurement]) -> dict[str, Correlation]:
    """The intervals draw whole patches, since a patch's three levels of noise are alike."""
    qualities = np.array([m.blockwise_iou for m in measurements])
    patches, found = [m.patch for m in measurements], {}
    for name, sign in DOUBTS.items():
        doubts = sign * np.array([getattr(m, name) for m in measurements])
        interval = spearman_interval(doubts, qualities, groups=patches)
        found[name] = Correlation(spearman(doubts, qualities), interval)
    return found
