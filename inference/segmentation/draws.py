"""The random draws. A sample's draw depends on the seed and its number, and holds for the whole
raster."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.quasirandom import SobolEngine

from inference.segmentation import noise
from inference.segmentation.boxes import Box
from inference.segmentation.cards import MOST_SAMPLES
from inference.segmentation.networks import Network

FLIPS = ((), (-1,), (-2,), (-2, -1))
MOST_BRIGHTNESS, MOST_CONTRAST, MOST_NOISE = 0.2, 0.3, 0.1
PERLIN_CELL_PX = 32


def dropout_keeps(network: Network, numbers: Sequence[int], *, seed: int) -> list[Tensor]:
    widths = list(network.dropped_widths)
    chances = [np.random.default_rng([seed, 0, number]).random(sum(widths)) for number in numbers]
    kept = torch.from_numpy(np.array(chances) >= network.dropout)
    return list((kept / (1 - network.dropout)).split(widths, dim=1))


class Augmentation(NamedTuple):
    """The tunnel paper's: flips, brightness, contrast, and Gaussian and Perlin noise."""

    flips: tuple[int, ...]
    brightness: float
    contrast: float
    gaussian: float
    perlin: float
    top: int
    left: int

    def applied(self, image: Tensor, box: Box) -> Tensor:
        """`image` holds the `box` of a raster."""
        place = (self.top + box.top, self.left + box.left, box.shape)
        added = self.gaussian * noise.cut(noise.gaussian(), *place)
        added += self.perlin * noise.cut(noise.perlin(PERLIN_CELL_PX), *place)
        added += self.brightness
        return torch.from_numpy(added).to(image).add(image, alpha=self.contrast).flip(self.flips)

    def undone(self, plane: Tensor) -> Tensor:
        return plane.flip(self.flips)


def augmentation(number: int, *, seed: int) -> Augmentation:
    flip, gaussian, contrast, brightness, perlin = _evenly_spread(seed)[number]
    top, left = np.random.default_rng([seed, 2, number]).integers(noise.PERIOD_PX, size=2).tolist()
    return Augmentation(
        FLIPS[int(flip * len(FLIPS))],
        brightness=MOST_BRIGHTNESS * (2 * brightness - 1),
        contrast=1 + MOST_CONTRAST * (2 * contrast - 1),
        gaussian=MOST_NOISE * gaussian,
        perlin=MOST_NOISE * perlin,
        top=top,
        left=left,
    )


@lru_cache(8)
def _evenly_spread(seed: int) -> list[list[float]]:
    """Sobol's sequence, so that even a few samples cover every range, and every flip, evenly."""
    return SobolEngine(5, scramble=True, seed=seed).draw(MOST_SAMPLES).tolist()
