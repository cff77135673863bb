"""Drawing training crops: where they lie, and how they are turned, scaled and bent."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from numpy.random import Generator
from torch.nn import functional

from inference.errors import Unusable
from inference.segmentation import noise
from inference.segmentation.boxes import Box
from inference.segmentation.disguises import disguise, transplant
from inference.segmentation.examples import CELL_PX, CENTRELINE, LABEL, STEPS_A_UNIT, Example
from inference.segmentation.labels import TARGET, UNLABELLED
from inference.segmentation.rasters import Floats
from inference.segmentation.recipes import Augmentation, Recipe


class Crops:
    """A step's batch depends only on the seed and the step's number."""

    def __init__(self, examples: Sequence[Example], recipe: Recipe) -> None:
        self.examples, self.recipe = examples, recipe
        cells = [example.census() for example in examples]
        self.owners = np.repeat(np.arange(len(cells)), [len(rows) for rows in cells])
        census = np.concatenate(cells)
        self.corners, self.running = census[:, :2], census[:, 2:].T.cumsum(axis=1)
        self.labelled_px, target_px = census[:, 2:].sum(axis=0).tolist()
        if not target_px:
            raise Unusable("The masks to learn from mark nothing. Draw the target in white.")
        self.target_share = target_px / self.labelled_px
        if self.target_share > 0.6:
            raise Unusable(
                f"The masks mark {self.target_share:.0%} of their labelled pixels. The target must "
                "be white and the rest black, not transparent. Invert or flatten them."
            )

    def batch(self, step: int) -> Floats:
        """For each crop: the input's channels, the target, its centrelines, and what is known."""
        rng = np.random.default_rng([self.recipe.seed, step])
        crops = [self._crop(rng) for _ in range(self.recipe.batch)]
        for crop, donor in pairwise(crops):
            if rng.random() < self.recipe.augmentation.transplants:
                transplant(crop, donor[:, ::-1])
        for crop in crops:
            disguise(crop, self.recipe.augmentation, rng)
        return np.stack(crops)

    def _crop(self, rng: Generator) -> Floats:
        running = self.running[int(rng.random() < self.recipe.target_share)]
        cell = np.searchsorted(running, rng.integers(running[-1]), side="right")
        example, size = self.examples[self.owners[cell]], self.recipe.crop_px
        offsets = _offsets(size, self.recipe.augmentation, rng)
        centre = self.corners[cell] + CELL_PX / 2 + rng.uniform(-0.3, 0.3, 2) * size
        shape = np.array(example.extent.shape)
        half = np.minimum(size, shape) / 2
        shift = rng.uniform(-1, 1, 2) * self.recipe.augmentation.shift_px
        centre = (centre.clip(half, shape - half) + shift).round()
        return _resampled(example, offsets + centre[:, None, None].astype(np.float32))


def _offsets(size: int, limits: Augmentation, rng: Generator) -> Floats:
    """For each pixel of the crop, how far down and across from the centre it is taken."""
    strength = rng.choice([0.2, 1.0])
    angle = np.radians(rng.uniform(-1, 1) * limits.rotation_deg * strength)
    angle += np.pi / 2 * (limits.quarter_turns and rng.random() < 0.25)
    shears = np.tan(np.radians(rng.uniform(-1, 1, 2) * limits.shear_deg * strength))
    scales = 1 + rng.uniform(-1, 1, 2) * limits.stretch
    scales /= np.exp(rng.uniform(*np.log(limits.zoom)) * max(strength, 0.5))
    if limits.flips:
        scales *= rng.choice([-1, 1], 2)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    matrix = (np.diag(scales) @ [[1, shears[0]], [shears[1], 1]] @ turn).astype(np.float32)
    steps = np.arange(size, dtype=np.float32) - (size - 1) / 2
    offsets = matrix[:, 0, None, None] * steps[:, None] + matrix[:, 1, None, None] * steps
    if limits.elastic_px and rng.random() < 0.3:
        for plane in offsets:
            plane += limits.elastic_px / 2 * noise.anywhere(noise.perlin(128), plane.shape, rng)
    return offsets


def _resampled(example: Example, places: Floats) -> Floats:
    """Beyond the raster's edge lies its mirror image."""
    ends = [*places.min(axis=(1, 2)), *places.max(axis=(1, 2))]
    box = Box(*map(int, ends)).grown(2, within=example.extent)
    stored = example.planes[:, *box.inside(example.extent)]
    planes = np.empty(stored.shape, np.float32)
    np.divide(stored[:LABEL], np.float32(STEPS_A_UNIT), out=planes[:LABEL])
    planes[-3] = stored[LABEL] == TARGET
    planes[-2] = stored[CENTRELINE]
    planes[-1] = stored[LABEL] != UNLABELLED
    down, across = (
        (plane - start) * (2 / side) - 1
        for plane, start, side in zip(places, box[:2], box.shape, strict=True)
    )
    grid = torch.from_numpy(np.stack([across, down], axis=-1))
    return functional.grid_sample(
        torch.from_numpy(planes)[None], grid[None], padding_mode="reflection", align_corners=False
    )[0].numpy()
