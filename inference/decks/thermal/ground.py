"""The size of a pixel on the ground."""

from math import isfinite, sqrt
from typing import Any

import numpy as np
from pyproj import CRS, Geod, Transformer
from pyproj.exceptions import ProjError
from rasterio.transform import from_gcps, xy


def pixel_m(place: dict[str, Any], shape: tuple[int, int]) -> float | None:
    """The side of a square with the area that the middle pixel has on the ellipsoid.

    That holds alike for degrees, for feet, and for a projection that stretches, as Web Mercator
    does. Without a coordinate system, nothing says what a step of the grid is.
    """
    transform = from_gcps(place["gcps"]) if "gcps" in place else place.get("transform")
    if not place.get("crs") or transform is None or transform.is_identity:
        return None
    crs = CRS.from_user_input(place["crs"])
    if crs.geodetic_crs is None:  # A site's own grid.
        return sqrt(abs(transform.determinant)) * crs.axis_info[0].unit_conversion_factor or None
    x, y = xy(transform, shape[0] // 2 + np.array([0, 0, 1]), shape[1] // 2 + np.array([0, 1, 0]))
    try:
        lon, lat = Transformer.from_crs(crs, "EPSG:4326", always_xy=True).transform(x, y)
    except ProjError:
        return None
    bearings, _, sides_m = Geod(ellps="WGS84").inv(lon[[0, 0]], lat[[0, 0]], lon[1:], lat[1:])
    area_m2 = abs(sides_m.prod() * np.sin(np.radians(bearings[1] - bearings[0])))
    return sqrt(area_m2) if isfinite(area_m2) and area_m2 else None
