"""Parts of a raster that hold one kind of masonry each. Shapes are in pixels: across, then down."""

from collections.abc import Sequence
from math import ceil, floor
from typing import NamedTuple

import numpy as np
import shapely
from rasterio.features import geometry_mask
from rasterio.transform import Affine
from shapely.geometry.base import BaseGeometry

from inference.segmentation.boxes import Box
from inference.segmentation.rasters import Floats, Mask
from inference.segmentation.resampling import Grid

Outline = Sequence[Sequence[float]]


class Zone(NamedTuple):
    shape: BaseGeometry
    reduction: float


def rectangle(box: Box) -> shapely.Polygon:
    return shapely.box(box.left, box.top, box.right, box.bottom)


def divide(extent: Box, outlines: Sequence[Outline]) -> list[BaseGeometry]:
    """What no outline encloses, and then what each does. A later one lies over an earlier."""
    rest: BaseGeometry = rectangle(extent)
    shapes = []
    for outline in reversed(outlines):
        drawn = shapely.make_valid(shapely.Polygon(outline)).buffer(0)
        shapes.append(drawn.intersection(rest).buffer(0))
        rest = rest.difference(drawn)
    return [rest, *reversed(shapes)]


def covered(shape: BaseGeometry, box: Box) -> Mask:
    """Which pixels of the box have their centres in the shape."""
    if (whole := shape.contains(rectangle(box))) or shape.disjoint(rectangle(box)):
        return np.full(box.shape, whole)
    return geometry_mask([shape], box.shape, Affine.translation(box.left, box.top), invert=True)


def bounds(shape: BaseGeometry, *, within: Box) -> Box:
    left, top, right, bottom = shape.bounds
    return Box(floor(top), floor(left), ceil(bottom), ceil(right)).grown(0, within=within)


class Within:
    """The `crop` of a raster, without data outside the shape."""

    def __init__(self, grid: Grid, shape: BaseGeometry, crop: Box) -> None:
        self.grid, self.shape, self.corner = grid, shape, crop[:2] * 2
        self.name, self.dtype, self.extent = grid.name, grid.dtype, Box(0, 0, *crop.shape)
        self.bands = len(grid.read(Box(0, 0, 1, 1))[0])

    def read(self, box: Box) -> tuple[Floats, Mask]:
        box = Box(*(edge + shift for edge, shift in zip(box, self.corner, strict=True)))
        if not (inside := covered(self.shape, box)).any():
            return np.zeros((self.bands, *box.shape), np.float32), inside
        values, valid = self.grid.read(box)
        return values * inside, valid & inside
