"""Areas of a deck, as polygons in the mosaic's pixels: across, then down."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from rasterio import Affine, Band
from rasterio.features import shapes as runs_of
from shapely.geometry.base import BaseGeometry

Shape = BaseGeometry
Shapes = NDArray[np.object_]
NOTHING = shapely.MultiPolygon()


def parts(shape: Shape) -> list[Any]:
    """Its polygons, without the lines and points that are left where shapes touch."""
    found = shapely.get_parts(shapely.get_parts(shape))
    return [part for part in found if isinstance(part, shapely.Polygon) and part.area]


def both(first: Shape, second: Shape) -> Shape:
    return shapely.MultiPolygon(parts(first & second))


def joined(shapes: Iterable[Shape]) -> Shape:
    return shapely.MultiPolygon(parts(shapely.disjoint_subset_union_all(list(shapes))))


def mended(shape: Shape) -> Shape:
    """An outline that crosses itself encloses what it seems to."""
    return shapely.MultiPolygon(parts(shapely.make_valid(shape, method="structure")))


def enclosed(corners: Sequence[Sequence[float]]) -> Shape:
    return mended(shapely.Polygon(corners))


def wider_than(shape: Shape, width_px: float) -> Shape:
    """Its parts that are somewhere as wide as this."""
    return shapely.MultiPolygon([p for p in parts(shape) if not p.buffer(-width_px / 2).is_empty])


def middle(shape: Shape) -> tuple[float, float]:
    """The point that lies deepest inside it."""
    radius = shapely.maximum_inscribed_circle(shape, shape.area**0.5 / 20)
    x, y = shapely.get_coordinates(radius)[0].tolist()
    return x, y


def moved(shape: Any, transform: Affine) -> Any:
    """One shape, or an array of them."""
    return shapely.transform(shape, lambda xy: np.column_stack(transform @ tuple(xy.T)))


def traced(source: Any) -> dict[int, list[shapely.Polygon]]:
    """The outlines in an array or a rasterio band, pixel for pixel, by their values."""
    found = defaultdict(list)
    to_pixels = ~source.ds.transform if isinstance(source, Band) else Affine.identity()
    for outline, value in runs_of(source):  # Those of a band come in its file's coordinates.
        if value:
            polygon = moved(shapely.geometry.shape(outline), to_pixels)
            found[int(value)].append(shapely.transform(polygon, np.round))
    return found
