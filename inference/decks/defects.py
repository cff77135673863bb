"""From a deck's maps to the outlines of its defects, and what can be measured of each."""

from dataclasses import dataclass
from math import ceil, sqrt
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rasterio
import shapely

from inference.decks.shapes import Shape, Shapes, joined, traced
from inference.errors import Unusable
from inference.segmentation.boxes import Box
from inference.segmentation.labels import TARGET, UNLABELLED
from inference.segmentation.rasters import BLOCK_PX, Floats, Raster, open_raster
from inference.segmentation.writing import new_raster
from inference.segmentation.zones import bounds, rectangle

SMALLEST_PX, CELL_PX = 6, 8
"""At the scale that the model sees: the least defect's area, and the side of a cell of doubt."""
MOST_DEFECTS, MEASURED_PX = 20_000, 48
RING_M = 0.3


@dataclass(frozen=True, eq=False)
class Found:
    """What one model made of a deck, before anybody has looked."""

    seen: Shape
    delaminated: Shape
    classical: Shape
    doubts: Floats
    """Rows of x, y and the pixels there that the model expects to have wrong."""

    def save(self, path: Path) -> None:
        shapes = (self.seen, self.delaminated, self.classical)
        np.savez(path, *(np.frombuffer(shape.wkb, np.uint8) for shape in shapes), self.doubts)

    @classmethod
    def load(cls, path: Path) -> Found:
        with np.load(path) as file:
            *shapes, doubts = file.values()
        seen, delaminated, classical = (shapely.from_wkb(wkb.tobytes()) for wkb in shapes)
        return cls(seen, delaminated, classical, doubts)


def trace_maps(folder: Path, reduction: float) -> Found:
    """From its mask.tif, opinions.tif and probability.tif."""

    def smoothed(outlines: Shapes) -> Shape:
        kept = outlines[shapely.area(outlines) >= SMALLEST_PX * reduction**2]
        return joined(shapely.make_valid(shapely.simplify(kept, max(0.75, 0.3 * reduction))))

    with (
        open_raster(folder / "mask.tif") as mask,
        open_raster(folder / "opinions.tif") as opinions,
        open_raster(folder / "probability.tif") as chances,
    ):
        marked, unseen = traced(rasterio.band(mask.dataset, 1), TARGET, UNLABELLED)
        if len(marked) > MOST_DEFECTS:
            raise Unusable(
                f"The model finds over {MOST_DEFECTS:,} defects, which no deck has. Check the "
                "scale and the units, or survey a very long bridge in parts."
            )
        return Found(
            rectangle(mask.extent) - smoothed(unseen),
            smoothed(marked),
            smoothed(_classical_outlines(opinions, folder / "classical.tif")),
            _doubts(chances, round(CELL_PX * reduction)),
        )


def _classical_outlines(opinions: Raster, scratch: Path) -> Shapes:
    """Traced as one value, since joining what two values give takes several times as long."""
    with new_raster(scratch, opinions.extent.shape, {}, dtype="uint8") as file:
        for box in opinions.extent.pieces(4 * BLOCK_PX, 4 * BLOCK_PX):
            (who,), _ = opinions.read(box)
            file.write((who >= 2).view(np.uint8), 1, window=box.window)
    with open_raster(scratch) as classical:
        (outlines,) = traced(rasterio.band(classical.dataset, 1), 1)
    scratch.unlink()
    return outlines


def _doubts(chances: Raster, cell_px: int) -> Floats:
    rows, side = [], cell_px * ceil(1024 / cell_px)
    for box in chances.extent.pieces(side, side):
        (chance,), _ = chances.read(box)
        tops, lefts = (np.arange(0, length, cell_px) for length in box.shape)
        sums = np.add.reduceat(np.add.reduceat(np.minimum(chance, 1 - chance), tops, 0), lefts, 1)
        bottoms, rights = np.append(tops[1:], box.shape[0]), np.append(lefts[1:], box.shape[1])
        y, x = np.meshgrid(
            (tops + bottoms) / 2 + box.top,
            (lefts + rights) / 2 + box.left,
            indexing="ij",
        )
        rows.append(np.stack([x, y, sums], axis=-1)[sums > 0])
    return np.concatenate(rows, dtype=np.float32)


class Measures(NamedTuple):
    """Each is None where there are no data to measure it."""

    contrast: float | None
    """Its median less that of a ring around it, in the mosaic's own unit."""
    confidence: float | None
    """The model's mean probability."""
    seconded: float | None
    """The share of it that the classical method marks too."""


def measure(
    shape: Shape, mosaic: Raster, chances: Raster, opinions: Raster, *, metre_px: float
) -> Measures:
    around = shape.simplify(2).buffer(RING_M * metre_px, quad_segs=2)
    box = bounds(around, within=mosaic.extent)
    step = ceil(sqrt(box.shape[0] * box.shape[1]) / MEASURED_PX)
    values, chance, opinion = (
        _thinned(raster, box, step) for raster in (mosaic, chances, opinions)
    )
    down, across = np.divide(box.shape, values.shape)
    y, x = np.indices(values.shape) + 0.5
    centres = box.left + x * across, box.top + y * down
    inside, near = (shapely.contains_xy(part, *centres) for part in (shape, around))
    known = ~np.isnan(values)
    own, ring, judged = inside & known, near & ~inside & known, inside & ~np.isnan(chance)
    contrast = np.median(values[own]) - np.median(values[ring]) if own.any() & ring.any() else None
    return Measures(
        None if contrast is None else float(contrast),
        float(chance[judged].mean()) if judged.any() else None,
        float((opinion[judged] >= 2).mean()) if judged.any() else None,
    )


def _thinned(raster: Raster, box: Box, step: int) -> Floats:
    values = raster.read_thinned(box, step)[0].astype(np.float32)
    return np.where(values == UNLABELLED, np.nan, values) if raster.dtype.kind == "u" else values
