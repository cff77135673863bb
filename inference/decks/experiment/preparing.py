"""From labelled mosaics to what each method learns from and is scored on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from inference.decks.experiment.design import DELAMINATION, MOST_PX, require_bridges
from inference.decks.simulation.cameras import in_grey
from inference.decks.thermal.converting import convert
from inference.decks.thermal.reading import open_thermogram
from inference.decks.thermal.units import Units
from inference.errors import Unusable
from inference.experiments.bundles import Enclosure
from inference.experiments.splitting import Part, stretches
from inference.segmentation.examples import SMALLEST_PX, Example, load, marks_with_ones
from inference.segmentation.labels import LabelSource
from inference.segmentation.pairing import Pair
from inference.segmentation.rasters import Mask, open_raster
from inference.segmentation.scores import Confusion, confusion
from inference.segmentation.splits import VALIDATION_SHARE

Bytes = NDArray[np.uint8]
SOUND, DELAMINATED, OFF_DECK = 0, 1, 2


@dataclass(frozen=True)
class Mosaic:
    thermal: Enclosure
    """As a survey's would be converted."""
    pixel_mm: float | None
    example: Example
    """As our network sees it."""
    grey: Bytes
    """As the paper's does: a picture, black where there are no data."""
    classes: Bytes
    """What has no data or no label is off the deck."""

    def marked(self, mask: Mask) -> Confusion:
        return confusion(mask, self.classes == DELAMINATED, self.classes != OFF_DECK)


@dataclass(frozen=True)
class Bridge:
    name: str
    mosaics: list[Mosaic]

    @property
    def fit(self) -> list[Example]:
        return self._shares[0]

    @property
    def validation(self) -> list[Example]:
        """Our network validates on the last fifth of each bridge that it learns from."""
        return self._shares[1]

    @cached_property
    def _shares(self) -> list[list[Example]]:
        examples = [mosaic.example for mosaic in self.mosaics]
        shares = stretches(examples, cut_at=[1 - VALIDATION_SHARE], thinnest_px=SMALLEST_PX)
        return [[*map(_cut_out, parts)] for parts in shares]

    def area_px(self, of: int) -> int:
        return sum(int(np.count_nonzero(mosaic.classes == of)) for mosaic in self.mosaics)


@dataclass(frozen=True)
class Material:
    bridges: list[Bridge]
    night: bool


def prepare(pairs: Sequence[Pair], *, units: Units | None = None, night: bool = False) -> Material:
    """A pair's structure is its bridge."""
    require_bridges(names := sorted({pair.structure for pair in pairs}))
    _require_room(pairs)
    ones = marks_with_ones(pairs)
    examples = load(pairs, DELAMINATION, ones=ones, units=units, night=night)
    _require_distinct(examples)
    mosaics = [_mosaic(*both, ones, units) for both in zip(pairs, examples, strict=True)]
    bridges = [Bridge(name, [m for m in mosaics if m.example.structure == name]) for name in names]
    if sum(any(e.census()[:, 3].any() for e in bridge.fit) for bridge in bridges) < 2:
        raise Unusable(
            "Fewer than two bridges have delamination marked, so with one left out there is "
            "nothing to learn from. Draw it in white, or add another bridge."
        )
    return Material(bridges, night)


def _require_room(pairs: Sequence[Pair]) -> None:
    total_px = 0
    for pair in pairs:
        with open_raster(pair.mask, name=f"The mask of {pair.name}") as mask:
            total_px += prod(mask.extent.shape)
    if total_px > MOST_PX:
        raise Unusable(
            f"These mosaics have {total_px:,} pixels, and the experiment takes at most "
            f"{MOST_PX:,}. Export them with larger pixels: 3 or 4 cm is enough."
        )


def _require_distinct(examples: Sequence[Example]) -> None:
    first: dict[str, Example] = {}
    for example in examples:
        if (twin := first.setdefault(example.digest, example)).structure != example.structure:
            raise Unusable(
                f"{twin.name} and {example.name} are the same image, so a network would be tested "
                "on what it learnt from. Take one out."
            )


def _mosaic(pair: Pair, example: Example, ones: bool, units: Units | None) -> Mosaic:
    with (
        open_thermogram(pair.image, units=units, name=pair.name) as image,
        open_raster(pair.mask) as mask,
    ):
        values = image.values(image.extent)
        (target,), known = LabelSource(mask, ones=ones).read(image.extent)
    grey = np.nan_to_num(values).round() if image.units == "grey" else in_grey(values)
    classes = np.where(known & ~np.isnan(values), target, OFF_DECK)
    with TemporaryDirectory() as scratch:
        facts = convert(pair.image, copy := Path(scratch, "map.tif"), units=units, name=pair.name)
        thermal, pixel_mm = Enclosure.of(copy), facts.pixel_m and 1000 * facts.pixel_m
    return Mosaic(thermal, pixel_mm, example, grey.astype(np.uint8), classes.astype(np.uint8))


def _cut_out(part: Part) -> Example:
    example, box = part
    planes = example.planes[:, *box.inside(example.extent)]
    return replace(example, planes=planes, digest=f"{example.digest} {box}")
