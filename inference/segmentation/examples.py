"""Labelled rasters, laid out on disk so that any part of any of them is quick to read."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from math import inf, prod
from tempfile import TemporaryFile

import numpy as np
from numpy.typing import NDArray
from skimage.morphology import skeletonize

from inference.decks.contrasts import Contrast, reduction_for
from inference.decks.thermal.ground import pixel_m
from inference.decks.thermal.reading import Thermogram, open_thermogram
from inference.decks.thermal.units import Units
from inference.errors import Unusable
from inference.segmentation.boxes import PATCH_PX, Box, Tile, tiles
from inference.segmentation.kinds import Kind
from inference.segmentation.labels import TARGET, UNLABELLED, Labels, LabelSource
from inference.segmentation.pairing import Pair
from inference.segmentation.rasters import Floats, Mask, open_raster
from inference.segmentation.resampling import Grid, reduced
from inference.segmentation.signals import Source

CELL_PX = 32
SMALLEST_PX = 32
WIDEST_JOINT_PX = 20
"""A large image with wider joints is halved until a network can see across them."""
STEPS_A_UNIT = 4096
"""Inputs are kept as 16-bit integers."""
LABEL, CENTRELINE, HAS_DATA = -3, -2, -1


@dataclass(frozen=True)
class Example:
    name: str
    structure: str
    planes: NDArray[np.int16]
    """The network's input, then labels, the target's centrelines, and where there is data."""
    digest: str = ""
    """Of the input, by which a model knows an image that it was fitted on."""
    labels_digest: str = ""

    @property
    def extent(self) -> Box:
        return Box(0, 0, *self.planes.shape[1:])

    def read(self, box: Box) -> tuple[Floats, Mask]:
        planes = self.planes[:, *box.inside(self.extent)]
        return np.divide(planes[:LABEL], STEPS_A_UNIT, dtype=np.float32), planes[HAS_DATA] > 0

    def labels(self, box: Box) -> Labels:
        return self.planes[LABEL, *box.inside(self.extent)].astype(np.uint8)

    def census(self) -> NDArray[np.int64]:
        """Top, left, labelled pixels and target pixels of each small cell that has labels."""
        rows = []
        for box in self.extent.pieces(2048, 2048):
            labels = self.labels(box)
            tops, lefts = (np.arange(0, side, CELL_PX) for side in box.shape)
            counts = [
                np.add.reduceat(np.add.reduceat(plane, tops, 0, np.int64), lefts, 1)
                for plane in (labels != UNLABELLED, labels == TARGET)
            ]
            places = np.meshgrid(tops + box.top, lefts + box.left, indexing="ij")
            rows.append(np.stack([*places, *counts], axis=-1)[counts[0] > 0])
        return np.concatenate(rows)


def marks_with_ones(pairs: Sequence[Pair]) -> bool:
    """One mask of 0, 1 and 255 shows what 255 means in those that happen to hold no 1."""
    for pair in pairs:
        with open_raster(pair.mask, name=f"The mask of {pair.name}") as mask:
            if LabelSource(mask).shows_ones:
                return True
    return False


def open_image(pair: Pair, kind: Kind, units: Units | None = None) -> AbstractContextManager[Grid]:
    if kind.signal == "heat":
        return open_thermogram(pair.image, units=units, name=pair.name)
    return open_raster(pair.image, name=pair.name)


def load(
    pairs: Sequence[Pair],
    kind: Kind,
    *,
    ones: bool | None = None,
    units: Units | None = None,
    night: bool = False,
) -> list[Example]:
    """`units` and `night` are of thermal images."""
    shapes, digests, ones = [], [], marks_with_ones(pairs) if ones is None else ones
    with TemporaryFile() as file:
        for pair in pairs:
            start, image, labels = file.seek(0, 2), hashlib.sha256(), hashlib.sha256()
            for shape, box, planes in _pieces(pair, kind, ones, units, night):
                stored = np.memmap(file, np.int16, "r+", start, shape)
                stored[:, *box.inside(Box(0, 0, *shape[1:]))] = planes
                image.update(planes[:LABEL].data)
                labels.update(planes[LABEL].data)
            shapes.append(shape)
            digests.append((image.hexdigest()[:16], labels.hexdigest()[:16]))
        everything = np.asarray(np.memmap(file, np.int16, "r"))
    parts = np.split(everything, np.cumsum(np.prod(shapes, axis=1))[:-1])
    return [
        Example(pair.name, pair.structure, part.reshape(shape), *both)
        for pair, part, shape, both in zip(pairs, parts, shapes, digests, strict=True)
    ]


def labelled_tiles(
    examples: Sequence[Example], *, patches_a_side: int, worth: float = inf
) -> list[tuple[Example, Tile]]:
    """The tiles that have labels, or a fixed choice of them with the area of `worth` full ones."""
    found = [
        (example, tile)
        for example in examples
        for tile in tiles(example.extent, patches_a_side=patches_a_side)
        if (example.labels(tile.box) != UNLABELLED).any()
    ]
    if not found:
        raise Unusable(f"The mask of {examples[0].name} has no labelled pixels. Take it out.")
    found = [found[number] for number in np.random.default_rng(0).permutation(len(found))]
    areas = np.cumsum([prod(tile.box.shape) for _, tile in found])
    return found[: np.searchsorted(areas, worth * (patches_a_side * PATCH_PX) ** 2, side="right")]


def fingerprint(examples: Sequence[Example]) -> str:
    digests = "".join(example.digest + example.labels_digest for example in examples)
    return hashlib.sha256(digests.encode()).hexdigest()


def planes_of(source: Source, labelled: Grid, box: Box) -> NDArray[np.int16]:
    """As an `Example` holds them."""
    (values, valid), ((target,), known) = source.read(box), labelled.read(box)
    labels = np.where(valid & known, target > 0.5, UNLABELLED)
    centrelines = skeletonize(labels == TARGET)
    return np.stack([*(values * STEPS_A_UNIT).round(), labels, centrelines, valid]).astype(np.int16)


def _contrast(image: Thermogram, night: bool) -> Contrast:
    """A model learns from a deck as it will be shown one."""
    pixel_mm = 1000 * (pixel_m(image.place, image.extent.shape) or 0)
    reduction = reduction_for(pixel_mm, image.extent) if pixel_mm else 1
    return Contrast(image, reduction=reduction, pixel_mm=pixel_mm or None, night=night)


def _pieces(
    pair: Pair, kind: Kind, ones: bool, units: Units | None, night: bool
) -> Iterator[tuple[tuple[int, ...], Box, NDArray[np.int16]]]:
    with (
        open_image(pair, kind, units) as image,
        open_raster(pair.mask, name=f"The mask of {pair.name}") as mask,
    ):
        (height, width), theirs = image.extent.shape, mask.extent.shape
        if theirs != (height, width):
            raise Unusable(
                f"{pair.name} is {width} x {height} px, but its mask is {theirs[1]} x {theirs[0]}. "
                "Save the mask at the image's size."
            )
        if min(height, width) < SMALLEST_PX:
            raise Unusable(f"{pair.name} is under {SMALLEST_PX} px across. Take it out.")
        marks, seen, reduction = LabelSource(mask, ones=ones), image, 1.0
        if isinstance(image, Thermogram):
            seen = contrast = _contrast(image, night)
            reduction = contrast.reduction
        width_px = marks.joint_width_px() if kind.encloses_blocks else 0
        while (
            width_px > WIDEST_JOINT_PX * reduction
            and min(height, width) >= 2 * reduction * PATCH_PX
        ):
            reduction *= 2
        source, labelled = Source(reduced(seen, reduction), kind), reduced(marks, reduction)
        for box in source.extent.pieces(2048, 2048):
            planes = planes_of(source, labelled, box)
            yield (len(planes), *source.extent.shape), box, planes
