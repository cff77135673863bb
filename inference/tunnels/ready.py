"""Taking in a depth map or a wall photo that was made elsewhere."""

from math import hypot, isclose
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.transform import Affine

from inference.errors import Unusable
from inference.segmentation.boxes import Box
from inference.segmentation.kinds import KINDS
from inference.segmentation.rasters import BLOCK_PX, Floats, Raster
from inference.segmentation.signals import Source
from inference.segmentation.writing import new_raster
from inference.tunnels.units import PIXELS_MM, SPARSEST_MM, UNITS

SMALLEST_PX = 32
SYMBOLS = {"metre": "m", "centimetre": "cm", "millimetre": "mm"}
SYMBOLS |= dict.fromkeys(("foot", "feet", "us survey foot"), "ft")
"""GDAL spells out the unit of a vertical coordinate system."""


def adopt(
    raster: Raster,
    path: Path,
    *,
    photo: bool,
    pixel_mm: float | None = None,
    depth_unit_mm: float | None = None,
    inverted: bool = False,
    reverse: bool = False,
    portrait: bool = False,
) -> dict[str, Any]:
    """Writes it as an unrolled lining is written, and returns what the file says of its place.

    `inverted` depths rise away from the track. Chainage rose to the right or, in a `portrait`,
    downwards. With `reverse`, it rose the other way.
    """
    file, shape = raster.dataset, raster.extent.shape[:: -1 if portrait else 1]
    if min(shape) < SMALLEST_PX:
        raise Unusable(f"{raster.name} is under {SMALLEST_PX} px across. Send a larger one.")
    pixel_mm = pixel_mm or _pixel_mm(raster)
    depth_unit_mm = depth_unit_mm or 1000 * _unit_m(file.units[0] or "")
    source = Source(raster, KINDS["mortar" if photo else "joints"])  # It refuses the wrong kind.
    # A GIS puts a picture that has no place at the origin, with y falling down it.
    own = Affine.scale(1, -1) if file.transform.is_identity else file.transform
    turn = _turn(raster.extent, mirrored=own.determinant > 0, portrait=portrait, reverse=reverse)
    form: dict[str, Any] = {"dtype": "uint8", "bands": 3, "picture": True} if photo else {}
    with new_raster(path, (shape[0], shape[1]), {}, **form) as out:
        for box in Box(0, 0, *shape).pieces(3 * BLOCK_PX, 3 * BLOCK_PX):
            xs, ys = np.sort(turn @ (np.array(box[1::2]), np.array(box[::2]))).astype(int).tolist()
            theirs = Box(ys[0], xs[0], ys[1], xs[1])
            if photo:
                values, valid = source.read(theirs)
                values = np.where(valid, (127.5 * (values + 1)).round().clip(0, 254), 255)
            else:
                values = _depths(raster, theirs) * (depth_unit_mm or 1) * (-1 if inverted else 1)
            values = values.mT if portrait else values
            values = values[:, :: int(turn.e or turn.b), :: int(turn.a or turn.d)]
            out.write(values.astype(out.dtypes[0]), window=box.window)
    facts = {
        "shape": shape,
        "pixel_mm": pixel_mm,
        "depth_in_mm": not photo and bool(depth_unit_mm),
        "shows_joints": pixel_mm <= SPARSEST_MM and not raster.too_sparse,
        "own_transform": (own @ turn)[:6],
    }
    if not (file.crs or portrait or file.transform.is_identity) and 0 <= own.f <= -own.e * shape[0]:
        unit_m = pixel_mm / 1000 / own.a  # It has a crown, as the maps that we unroll do.
        top = -own.e * shape[0] - own.f if reverse else own.f
        facts |= {"start_chainage_m": own.c * unit_m, "top_m": top * unit_m}
    return facts


def _turn(extent: Box, *, mirrored: bool, portrait: bool, reverse: bool) -> Affine:
    """From our pixels to the file's."""
    height, width = extent.shape
    turn = Affine(1, 0, 0, 0, -1, height) if mirrored else Affine.identity()
    if reverse:
        turn = turn @ Affine(-1, 0, width, 0, -1, height)
    return turn @ Affine(0, -1, width, 1, 0, 0) if portrait else turn


def _depths(raster: Raster, box: Box) -> Floats:
    """The ends of an integer's range and -9999 mark holes, or depths that were cut off."""
    values, valid = raster.read(box)
    if raster.dtype.kind != "f":
        limits = np.iinfo(raster.dtype)
        valid &= (values[0] > limits.min) & (values[0] < limits.max)
    valid &= (values[0] != -9999) & (abs(values[0]) < 1e30)
    scale, offset = np.float32(raster.dataset.scales[0]), np.float32(raster.dataset.offsets[0])
    return np.where(valid, values[:1] * scale + offset, np.nan)


def _unit_m(name: str) -> float:
    """0 if it is not known."""
    plain = name.strip().lower().removesuffix("s").replace("meter", "metre")
    return UNITS.get(SYMBOLS.get(plain, plain), 0)


def _pixel_mm(raster: Raster) -> float:
    grid, crs = raster.dataset.transform, raster.dataset.crs
    unit_mm = 1000 * (crs.units_factor[1] if crs else 1)  # A site's own grid has a unit too.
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
