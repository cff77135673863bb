"""Putting a mosaic on a grid whose pixels are square, and whose coordinates are true to scale."""

from math import isclose, prod
from pathlib import Path

import numpy as np
from pyproj import CRS, Transformer
from rasterio.transform import Affine, from_gcps
from rasterio.vrt import WarpedVRT

from inference.decks.thermal.converting import WINDOW_PX
from inference.errors import Unusable
from inference.segmentation.boxes import Box
from inference.segmentation.rasters import Raster
from inference.segmentation.writing import new_raster

TOLERANCE, MOST_GROWTH = 0.01, 50


def is_crooked(mosaic: Raster, pixel_m: float) -> bool:
    """As one in degrees or in Web Mercator is, or one that is mirrored or placed by points."""
    place = mosaic.place
    crs = CRS.from_user_input(place["crs"])
    if crs.geodetic_crs is None:
        return False
    if "gcps" in place or crs.is_geographic or place["transform"].determinant > 0:
        return True
    sides_m = np.multiply(mosaic.dataset.res, crs.axis_info[0].unit_conversion_factor)
    return not all(isclose(side_m, pixel_m, rel_tol=TOLERANCE) for side_m in sides_m)


def write_squared(mosaic: Raster, out: Path, pixel_m: float) -> list[list[float]]:
    """In its UTM zone. Each pixel takes its nearest reading, which leaves the noise as it was.

    Returns the pixels at which the mosaic's corners then lie, clockwise from its top left.
    """
    place, (height, width) = mosaic.place, mosaic.extent.shape
    own = from_gcps(place["gcps"]) if "gcps" in place else place["transform"]
    corners = own @ (np.array([0, width, width, 0]), np.array([0, 0, height, height]))
    lon, lat = Transformer.from_crs(place["crs"], "EPSG:4326", always_xy=True).transform(*corners)
    zone = f"EPSG:{(32601 if lat[0] >= 0 else 32701) + int((lon[0] + 180) % 360 // 6)}"
    east, north = Transformer.from_crs("EPSG:4326", zone, always_xy=True).transform(lon, lat)
    sides = np.ptp([north, east], axis=1) / pixel_m
    if not prod(sides) < MOST_GROWTH * height * width:
        raise Unusable(f"{mosaic.name} is placed on the earth in a way that cannot be right.")
    extent = Box(0, 0, *np.ceil(sides).astype(int).tolist())
    grid = {"crs": zone, "transform": Affine(pixel_m, 0, east.min(), 0, -pixel_m, north.max())}
    source = {"src_crs": place["crs"], "src_transform": own}
    with (
        WarpedVRT(
            mosaic.dataset, height=extent.bottom, width=extent.right, **source, **grid
        ) as warped,
        new_raster(out, extent.shape, grid, dtype=mosaic.dtype.name, picture=True) as file,
    ):
        file.units = mosaic.dataset.units
        for box in extent.pieces(WINDOW_PX, WINDOW_PX):
            file.write(warped.read(window=box.window), window=box.window)
    return np.column_stack(~grid["transform"] @ (east, north)).tolist()
