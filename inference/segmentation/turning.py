"""Turning a raster upright. GDAL ignores the tag by which a camera says how it was held."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from PIL import ExifTags, Image
from rasterio.enums import ColorInterp

from crackgen import images
from inference.segmentation.boxes import Box

MIRRORED_AXES = {2: (2,), 3: (1, 2), 4: (1,), 5: (), 6: (1,), 7: (1, 2), 8: (2,)}
"""Of bands, rows and columns, by EXIF's orientation. From 5 up, rows then become columns."""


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


def write_upright(dataset: Any, orientation: int, path: Path) -> None:
    """With the same values, transparency and units."""
    axes, step = MIRRORED_AXES[orientation], -1 if orientation >= 5 else 1
    height, width = dataset.shape[::step]
    form = {"count": dataset.count, "dtype": dataset.dtypes[0], "nodata": dataset.nodata}
    with rasterio.open(path, "w", "GTiff", width, height, tiled=True, **form) as upright:
        if ColorInterp.palette not in dataset.colorinterp:
            upright.colorinterp = dataset.colorinterp
        upright.scales, upright.offsets = dataset.scales, dataset.offsets
        upright.units, upright.descriptions = dataset.units, dataset.descriptions
        for band in (0, *dataset.indexes):
            upright.update_tags(band, **dataset.tags(band))
        for box in Box(0, 0, *dataset.shape).pieces(1024, 1024):
            values = np.flip(dataset.read(window=box.window), axes)
            spans = [
                (side - end, side - start) if axis in axes else (start, end)
                for axis, side, (start, end) in zip((1, 2), dataset.shape, box.window, strict=True)
            ]
            upright.write(values.mT if step < 0 else values, window=tuple(spans[::step]))
