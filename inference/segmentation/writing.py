"""Writing rasters by window."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import Resampling

from inference.segmentation.labels import UNLABELLED
from inference.segmentation.rasters import BLOCK_PX, CACHE_BYTES

NO_DATA = {"float32": np.nan, "uint8": UNLABELLED, "uint32": 0}


@contextmanager
def new_raster(
    path: Path,
    shape: tuple[int, int],
    place: dict[str, Any],
    *,
    dtype: str = "float32",
    bands: int = 1,
    picture: bool = False,
) -> Iterator[Any]:
    """A tiled GeoTIFF with overviews. Those of floats and of a picture are averages."""
    height, width = shape
    with (
        rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES),
        rasterio.open(
            path,
            "w",
            driver="GTiff",
            height=height,
            width=width,
            count=bands,
            dtype=dtype,
            nodata=NO_DATA[dtype],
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
        if factors := [2**level for level in range(1, 15) if max(shape) > BLOCK_PX * 2**level]:
            smooth = picture or dtype == "float32"
            dataset.build_overviews(factors, Resampling.average if smooth else Resampling.nearest)
