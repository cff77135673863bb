"""Taking in a depth map or a wall photo that was made elsewhere."""

from math import hypot, isclose
from pathlib import Path
from typing import Any

import numpy as np

from inference.errors import Unusable
from inference.segmentation.boxes import Box
from inference.segmentation.kinds import KINDS
from inference.segmentation.rasters import BLOCK_PX, Raster
from inference.segmentation.signals import Source
from inference.segmentation.writing import new_raster
from inference.tunnels.units import PIXELS_MM, SPARSEST_MM, UNITS

SMALLEST_PX = 32


def adopt(
    raster: Raster,
    path: Path,
    *,
    photo: bool,
    pixel_mm: float | None = None,
    depth_unit_mm: float | None = None,
    inverted: bool = False,
    reverse: bool = False,
) -> dict[str, Any]:
    """Writes it as an unrolled lining is written, and returns what the file says of its place.

    `inverted` depths rise away from the track. With `reverse`, chainage rose to the left.
    """
    (height, width), file = raster.extent.shape, raster.dataset
    if min(height, width) < SMALLEST_PX:
        raise Unusable(f"{raster.name} is under {SMALLEST_PX} px across. Send a larger one.")
    pixel_mm = pixel_mm or _pixel_mm(raster)
    if not depth_unit_mm and (file.units[0] or "").lower() in UNITS:
        depth_unit_mm = 1000 * UNITS[file.units[0].lower()]
    source = Source(raster, KINDS["mortar" if photo else "joints"])  # It refuses the wrong kind.
    grid, placed = file.transform, not file.transform.is_identity
    south_up = placed and grid.determinant > 0  # A GIS shows the rows in reverse.
    down, along = -1 if reverse != south_up else 1, -1 if reverse else 1
    form: dict[str, Any] = {"dtype": "uint8", "bands": 3, "picture": True} if photo else {}
    with new_raster(path, (height, width), {}, **form) as out:
        for box in raster.extent.pieces(3 * BLOCK_PX, 3 * BLOCK_PX):
            top, left = box.top, box.left
            top = top if down == 1 else height - box.bottom
            left = left if along == 1 else width - box.right
            theirs = Box(top, left, top + box.shape[0], left + box.shape[1])
            values, valid = (source if photo else raster).read(theirs)
            if photo:
                values = np.where(valid, (127.5 * (values + 1)).round().clip(0, 254), 255)
            else:
                scale = (depth_unit_mm or 1) * (-1 if inverted else 1)
                values = np.where(valid, values[:1] * scale, np.nan)
            out.write(values[:, ::down, ::along].astype(out.dtypes[0]), window=box.window)
    facts = {"pixel_mm": pixel_mm, "depth_in_mm": not photo and bool(depth_unit_mm)}
    facts["shows_joints"] = pixel_mm <= SPARSEST_MM and not raster.too_sparse
    if placed and not file.crs and (down, along) == (1, 1) and 0 <= grid.f <= -grid.e * height:
        facts |= {"start_chainage_m": grid.c, "top_m": grid.f}
    own = np.array(grid if placed else [1, 0, 0, 0, -1, 0, 0, 0, 1]).reshape(3, 3)  # As in QGIS.
    turn = [[along, 0, width * (along < 0)], [0, down, height * (down < 0)], [0, 0, 1]]
    return facts | {"own_transform": (own @ turn)[:2].ravel().tolist()}


def _pixel_mm(raster: Raster) -> float:
    grid, crs = raster.dataset.transform, raster.dataset.crs
    unit_mm = 1000 * (crs.linear_units_factor[1] if crs and crs.is_projected else 1)
    along, down = unit_mm * hypot(grid.a, grid.d), unit_mm * hypot(grid.b, grid.e)
    if (crs and crs.is_geographic) or not PIXELS_MM[0] <= along <= PIXELS_MM[1]:
        raise Unusable(
            f"{raster.name} gives no pixel size that suits a lining. Enter its size in millimetres."
        )
    if not isclose(along, down, rel_tol=0.02):
        raise Unusable(
            f"The pixels of {raster.name} are {along:.3g} by {down:.3g} mm. Export square ones."
        )
    return round(along, 6)
