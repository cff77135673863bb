"""Laying a visible-light picture onto a mosaic's pixels."""

from math import isclose
from pathlib import Path

import numpy as np
import shapely
from rasterio.transform import from_gcps
from scipy.ndimage import map_coordinates
from skimage.transform import ProjectiveTransform

from inference.decks.shapes import moved
from inference.decks.sites import Site
from inference.errors import Unusable
from inference.segmentation.boxes import Box
from inference.segmentation.kinds import KINDS
from inference.segmentation.labels import UNLABELLED
from inference.segmentation.rasters import BLOCK_PX, Raster
from inference.segmentation.resampling import reduced
from inference.segmentation.signals import Source
from inference.segmentation.writing import new_raster
from inference.segmentation.zones import covered

SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def lay_over(picture: Raster, quad: shapely.Polygon, site: Site, extent: Box, out: Path) -> None:
    """The picture's corners go to the quad's, clockwise from its top left."""
    if not quad.is_valid or not quad.intersects(site.outline):
        raise Unusable(f"{picture.name} does not lie on this deck. Mark where its corners go.")
    reduction = max(1, (np.prod(picture.extent.shape) / quad.area) ** 0.5)
    source = Source(reduced(picture, reduction), KINDS["cracks"])
    to_picture = ProjectiveTransform.from_estimate(
        shapely.get_coordinates(quad)[:4], SQUARE * source.extent.shape[::-1]
    )
    if not to_picture or not isclose(quad.area, quad.convex_hull.area):
        raise Unusable("No picture has corners like those. Mark them again, in turn.")
    with new_raster(out, extent.shape, {}, dtype="uint8", bands=3, picture=True) as file:
        for box in extent.pieces(2 * BLOCK_PX, 2 * BLOCK_PX):
            pixels = np.full((3, *box.shape), UNLABELLED, np.uint8)
            if (inside := covered(quad, box)).any():
                centres = np.argwhere(inside)[:, ::-1] + (box.left + 0.5, box.top + 0.5)
                pixels[:, inside] = _colours(source, to_picture(centres)[:, ::-1] - 0.5)
            file.write(pixels, window=box.window)


def _colours(source: Source, places: np.ndarray) -> np.ndarray:
    ends = np.concatenate([places.min(axis=0), places.max(axis=0)]).astype(int)
    around = Box(*ends.tolist()).grown(2, within=source.extent)
    values, valid = source.read(around)
    *colours, known = (
        map_coordinates(plane, (places - around[:2]).T, order=1, mode="nearest")
        for plane in (*values, valid.astype(np.float32))
    )
    return np.where(known > 0.99, ((np.array(colours) + 1) * 127).clip(0, 254), UNLABELLED)


def footprint(
    picture: Raster, site: Site, mosaic: shapely.Polygon, proportions: float
) -> shapely.Polygon:
    """Where it lies by its georeferencing, or else where the mosaic's own file does."""
    place, (height, width) = picture.place, picture.extent.shape
    if place["crs"] and site.on_earth:
        own = from_gcps(place["gcps"]) if "gcps" in place else place["transform"]
        on_map = moved(shapely.Polygon(SQUARE * (width, height)), own)
        return site.from_map(on_map, place["crs"].to_wkt())
    if not isclose(width / height, proportions, rel_tol=0.02):
        raise Unusable(
            f"{picture.name} has other proportions than the mosaic, and the two are not both "
            "georeferenced. Mark where its corners go, or crop it to the same ground."
        )
    return mosaic
