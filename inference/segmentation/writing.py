"""Writing rasters by window."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import Resampling

from inference.segmentation.labels import UNLABELLED
from inference.segmentation.rasters import CACHE_BYTES

BLOCK_PX = 384
"""Tiles are made of whole blocks, so no block is compressed twice."""


@contextmanager
def new_raster(
    path: Path, shape: tuple[int, int], place: dict[str, Any], *, mask: bool = False
) -> Iterator[Any]:
    """A tiled GeoTIFF with overviews: of bytes for a mask, and otherwise of float32."""
    height, width = shape
    with (
        rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES),
        rasterio.open(
            path,
            "w",
            driver="GTiff",
            height=height,
            width=width,
            count=1,
            dtype=np.uint8 if mask else np.float32,
            nodata=UNLABELLED if mask else np.nan,
            tiled=True,
            blockxsize=BLOCK_PX,
            blockysize=BLOCK_PX,
            compress="deflate",
            zlevel=1,
            num_threads="all_cpus",
            bigtiff="if_safer",
            **place,
        ) as dataset,
    ):
        yield dataset
        if factors := [4**level for level in range(1, 8) if max(height, width) > 512 * 4**level]:
            dataset.build_overviews(factors, Resampling.nearest if mask else Resampling.average)
