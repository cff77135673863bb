"""Bringing a tunnel to the common size of block and width of joint."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from math import prod, sqrt
from statistics import fmean
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage
from skimage.morphology import disk, skeletonize

from inference.errors import Unusable
from inference.segmentation.blocks import SMALLEST_BLOCK_PX, Blocks
from inference.segmentation.boxes import Box
from inference.segmentation.examples import Example, planes_of
from inference.segmentation.labels import BACKGROUND, UNLABELLED, LabelSource
from inference.segmentation.pairing import Pair
from inference.segmentation.rasters import Floats, Mask, open_raster
from inference.segmentation.resampling import Grid, reduced
from inference.segmentation.signals import Source
from inference.tunnels.experiment.design import BLOCK_PX, JOINT_PX, JOINTS

FEWEST_BLOCKS = 4


class Place(NamedTuple):
    image: str
    box: Box
    """In the rescaled image."""


class Rescaled:
    """A tunnel's images. Only the places that are asked for are ever resampled."""

    def __init__(self, pairs: Sequence[Pair], originals: Sequence[Example], *, ones: bool) -> None:
        self.pairs, self.ones, shapes = {pair.name: pair for pair in pairs}, ones, {}
        for pair in pairs:
            with open_raster(pair.image, name=pair.name) as image:
                shapes[pair.name] = image.extent.shape
        areas_px = [
            area_px * prod(shapes[example.name]) / prod(example.extent.shape)
            for example in originals  # One with wide joints was halved as it was loaded.
            for area_px in _block_areas_px(example)
        ]
        if len(areas_px) < FEWEST_BLOCKS:
            raise Unusable(
                f"The joints marked in {pairs[0].structure} enclose under {FEWEST_BLOCKS} blocks, "
                "so its block size is unknown. Draw them as closed lines, in white on black."
            )
        self.block_px = sqrt(fmean(areas_px))
        self.reduction = self.block_px / BLOCK_PX
        self.extents = {
            name: Box(0, 0, *(max(1, round(side / self.reduction)) for side in shape))
            for name, shape in shapes.items()
        }

    def place_of(self, original: Example, box: Box) -> Place:
        return Place(original.name, box.carried(original.extent, self.extents[original.name]))

    def examples(self, places: Iterable[Place]) -> list[Example]:
        found = []
        for name, own in groupby(places, lambda place: place.image):
            pair = self.pairs[name]
            with open_raster(pair.image, name=name) as image, open_raster(pair.mask) as mask:
                source = Source(reduced(image, self.reduction), JOINTS)
                labels = _Redrawn(LabelSource(mask, ones=self.ones), self.reduction)
                found += [_example(pair, source, labels, place.box) for place in own]
        return found


def redrawn(joints: Mask) -> Mask:
    """As lines of the paper's width."""
    return ndimage.binary_dilation(skeletonize(joints), disk(JOINT_PX // 2))


class _Redrawn:
    """Labels at another size. Merely enlarged, joints would be wider than a network draws them."""

    def __init__(self, labels: Grid, reduction: float) -> None:
        self.grid = reduced(labels, reduction)
        self.name, self.extent = labels.name, self.grid.extent
        self.dtype: np.dtype[Any] = labels.dtype
        self.threshold = 0.4 / max(1, reduction)  # A thin joint must stay whole as it shrinks.

    def read(self, box: Box) -> tuple[Floats, Mask]:
        around = box.grown(4 * JOINT_PX, within=self.extent)
        (shares,), known = self.grid.read(around)
        lines = redrawn(shares > self.threshold)
        return lines[box.inside(around)][None].astype(np.float32), known[box.inside(around)]


def _block_areas_px(example: Example) -> list[float]:
    """Of whole blocks, each with its share of the joints."""
    areas_px = []
    for box in example.extent.pieces(2048, 2048):
        labels = example.labels(box)
        blocks = Blocks(labels == BACKGROUND)
        whole = blocks.areas[blocks.enclosed & (blocks.areas >= SMALLEST_BLOCK_PX)]
        with_joints = np.count_nonzero(labels != UNLABELLED) / max(blocks.areas.sum(), 1)
        areas_px += (whole * with_joints).tolist()
    return areas_px


def _example(pair: Pair, source: Source, labels: Grid, box: Box) -> Example:
    pieces = list(box.pieces(2048, 2048))
    if len(pieces) == 1:
        planes = planes_of(source, labels, box)
    else:  # A long stretch lies on disk.
        with TemporaryFile() as file:
            planes = np.memmap(file, np.int16, "w+", shape=(JOINTS.channels + 3, *box.shape))
        for piece in pieces:
            planes[:, *piece.inside(box)] = planes_of(source, labels, piece)
    return Example(pair.name, pair.structure, np.asarray(planes), digest=f"{pair.name} {box}")
