"""Turning a raster upright. GDAL ignores the tag by which a camera says how it was held."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from PIL import ExifTags, Image
from rasterio.enums import ColorInterp

from crackgen import images
from inference.segmentation.boxes import Box

MIRRORED_AXES = {2: (-1,), 3: (-2, -1), 4: (-2,), 5: (), 6: (-2,), 7: (-2, -1), 8: (-1,)}
"""Rows are -2 and columns -1, by EXIF's orientation. From 5 up, rows then become columns."""


def orientation_of(path: Path, dataset: Any) -> int | None:
    """None if it is upright, or a map, which lies where its georeferencing says."""
    if dataset.crs or dataset.gcps[0] or not dataset.transform.is_identity:
        return None
    found = None
    with (
        warnings.catch_warnings(action="ignore"),
        suppress(*images.FAULTS, Image.DecompressionBombError),
    ):
        found = int(dataset.get_tag_item("EXIF_Orientation") or 1)  # A JPEG too large for Pillow.
        with Image.open(path, formats=images.FORMATS) as file:
            # The PNG class's own getexif would decode the whole image.
            found = Image.Image.getexif(file).get(ExifTags.Base.Orientation, 1)
    return found if found in MIRRORED_AXES else None


def upright(values: NDArray[Any], orientation: Any) -> NDArray[Any]:
    if orientation not in MIRRORED_AXES:
        return values
    mirrored = np.flip(values, MIRRORED_AXES[orientation])
    return mirrored.mT if orientation >= 5 else mirrored


def write_upright(dataset: Any, orientation: int, path: Path) -> None:
    """With the same values, transparency and units."""
    axes, step = MIRRORED_AXES[orientation], -1 if orientation >= 5 else 1
    height, width = dataset.shape[::step]
    form = {"count": dataset.count, "dtype": dataset.dtypes[0], "nodata": dataset.nodata}
    with rasterio.open(path, "w", "GTiff", width, height, tiled=True, **form) as copy:
        if ColorInterp.palette not in dataset.colorinterp:
            copy.colorinterp = dataset.colorinterp
        copy.scales, copy.offsets = dataset.scales, dataset.offsets
        copy.units, copy.descriptions = dataset.units, dataset.descriptions
        for band in (0, *dataset.indexes):
            copy.update_tags(band, **dataset.tags(band))
        for box in Box(0, 0, *dataset.shape).pieces(1024, 1024):
            values = upright(dataset.read(window=box.window), orientation)
            spans = [
                (side - end, side - start) if axis in axes else (start, end)
                for axis, side, (start, end) in zip(
                    (-2, -1), dataset.shape, box.window, strict=True
                )
            ]
            copy.write(values, window=tuple(spans[::step]))
