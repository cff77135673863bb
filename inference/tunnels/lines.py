"""Joints that were drawn as lines in a GIS."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely
from rasterio.transform import Affine

from inference.errors import Unusable
from inference.segmentation.boxes import Box
from inference.segmentation.zones import rectangle
from inference.vectors import Shapes as Lines
from inference.vectors import read_layers

SHORTEST_PX = 4
"""On average. Lines in metres would shrink to less if they were taken for pixels."""
LINE_TYPES = (shapely.GeometryType.LINESTRING, shapely.GeometryType.LINEARRING)


def read_lines(path: Path, *, name: str) -> Lines:
    """From every layer of a GeoPackage, a Shapefile or GeoJSON, or of those in a zip."""
    layers = read_layers(path, name=name)
    shapes = np.concatenate([np.empty(0, object), *(layer.shapes for layer in layers)])
    while (shapely.get_type_id(shapes) >= shapely.GeometryType.MULTIPOINT).any():
        shapes = shapely.get_parts(shapes)
    lines = shapes[np.isin(shapely.get_type_id(shapes), LINE_TYPES) & ~shapely.is_empty(shapes)]
    if not len(lines):
        raise Unusable(f"{name} holds no lines. Draw the joints in a layer of lines, and save it.")
    return lines


def on_raster(lines: Lines, extent: Box, transforms: Sequence[Affine], *, name: str) -> Lines:
    """In pixels, by the one of the raster's transforms that puts most of them on it."""
    places, fitting = shapely.get_coordinates(lines).T, []
    for transform in transforms:
        placed = shapely.set_coordinates(lines.copy(), np.column_stack(~transform @ tuple(places)))
        inside_px = shapely.length(
            shapely.intersection(placed, rectangle(extent).buffer(0.5))
        ).sum()
        if inside_px > max(0.7 * shapely.length(placed).sum(), SHORTEST_PX * len(lines)):
            fitting.append(placed)
    if len(fitting) > 1:
        raise Unusable(
            f"The lines of {name} could have been drawn over more than one of this survey's maps, "
            "which would put them in different places. Import them again, and say which it was."
        )
    if not fitting:
        raise Unusable(
            f"The lines of {name} lie off this map. Draw them over its GeoTIFF, in a layer that "
            "has the same coordinates."
        )
    return fitting[0]


def traced_area(lines: Lines, width_px: float) -> shapely.Geometry:
    """The blocks that the lines enclose, with the joints around them."""
    networks = shapely.get_parts(shapely.union_all(shapely.buffer(lines, width_px, quad_segs=1)))
    closed = networks[shapely.get_num_interior_rings(networks) > 0]
    filled = shapely.polygons(shapely.get_exterior_ring(closed))
    return shapely.buffer(shapely.union_all(filled), -width_px / 2)
