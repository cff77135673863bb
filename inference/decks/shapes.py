"""Areas of a deck, as polygons in the mosaic's pixels: across, then down."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np
import shapely
from numpy.typing import NDArray
from rasterio import Affine, Band
from rasterio.features import shapes as runs_of
from shapely.geometry.base import BaseGeometry

Shape = BaseGeometry
Shapes = NDArray[np.object_]
NOTHING = shapely.MultiPolygon()


def parts(shape: Shape | Shapes) -> Shapes:
    """Its polygons, without the lines and points that are left where shapes touch."""
    found = shapely.get_parts(shapely.get_parts(shape))
    return found[shapely.area(found) > 0]


def as_one(polygons: Shapes) -> Shape:
    """They must not overlap."""
    return cast(Shape, shapely.multipolygons(polygons)) if len(polygons) else NOTHING


class Pieces:
    """A shape of many parts. An overlay cuts only those that cross the region's edge."""

    def __init__(self, shape: Shape) -> None:
        self.parts = parts(shape)
        self.tree = shapely.STRtree(self.parts)

    def within(self, region: Shape) -> Shapes:
        inside, crossing = self._met_by(region)
        if not len(crossing):
            return self.parts[inside]
        return np.append(self.parts[inside], parts(as_one(self.parts[crossing]) & region))

    def outside(self, region: Shape) -> Shapes:
        inside, crossing = self._met_by(region)
        clear = np.delete(self.parts, np.append(inside, crossing))
        return np.append(clear, parts(as_one(self.parts[crossing]) - region))

    def area(self, region: Shape | None = None) -> float:
        return float(shapely.area(self.parts if region is None else self.within(region)).sum())

    def _met_by(self, region: Shape) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        inside, met = np.zeros((2, len(self.parts)), bool)
        inside[self.tree.query(region, "contains")] = True
        met[self.tree.query(region, "intersects")] = True
        return np.flatnonzero(inside), np.flatnonzero(met & ~inside)


def both(many: Shape, region: Shape) -> Shape:
    return as_one(Pieces(many).within(region))


def without(many: Shape, region: Shape) -> Shape:
    return as_one(Pieces(many).outside(region))


def joined(shapes: Iterable[Shape]) -> Shape:
    return as_one(parts(shapely.disjoint_subset_union_all(parts(np.array([*shapes], object)))))


def mended(shape: Shape) -> Shape:
    """An outline that crosses itself encloses what it seems to."""
    return as_one(parts(shape if shape.is_valid else shapely.make_valid(shape, method="structure")))


def enclosed(corners: Sequence[Sequence[float]]) -> Shape:
    return mended(shapely.Polygon(corners))


def wider_than(shape: Shape, width_px: float) -> Shape:
    """Its parts that are somewhere as wide as this."""
    found = parts(shape)
    return as_one(found[~shapely.is_empty(shapely.buffer(found, -width_px / 2, quad_segs=1))])


def middle(shape: Shape) -> tuple[float, float]:
    """The point that lies deepest inside it."""
    radius = shapely.maximum_inscribed_circle(shape, shape.area**0.5 / 20)
    x, y = shapely.get_coordinates(radius)[0].tolist()
    return x, y


def centres(shapes: Any) -> Any:
    """Of one shape or of several: the centroid, or a point inside where that lies outside."""
    centroids = shapely.centroid(shapes)
    inside = shapely.intersects(shapes, centroids)
    return np.where(inside, centroids, shapely.point_on_surface(shapes))[()]


def moved(shape: Any, transform: Affine) -> Any:
    """One shape, or an array of them."""
    return shapely.transform(shape, lambda xy: np.column_stack(transform @ tuple(xy.T)))


def traced(source: Any, *wanted: int) -> list[Shapes]:
    """For each value but 0, its outlines in an array or a rasterio band, pixel for pixel."""
    runs = list(runs_of(source, source))
    values = np.array([value for _, value in runs])
    rings = ([np.array(ring) for ring in outline["coordinates"]] for outline, _ in runs)
    found = np.array([shapely.Polygon(shell, holes) for shell, *holes in rings], object)
    if isinstance(source, Band):  # They come in its file's coordinates.
        found = shapely.transform(moved(found, ~source.ds.transform), np.round)
    return [found[values == value] for value in wanted]
