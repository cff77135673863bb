"""Writing rasters by window."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import ceil, inf
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import Resampling
from rasterio.errors import RasterioIOError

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
        if factors := _factors(shape):
            smooth = picture or dtype == "float32"
            dataset.build_overviews(factors, Resampling.average if smooth else Resampling.nearest)
    _require_whole(path)


def _require_whole(path: Path) -> None:
    """On a full disk GDAL raises nothing, and leaves a raster with blocks missing."""
    with suppress(RasterioIOError), rasterio.open(path, driver="GTiff") as dataset:
        levels = [(None, 1), *enumerate(dataset.overviews(1))]
        ends = [
            _block_end(dataset, level, row, col)
            for level, factor in levels
            for row in range(ceil(dataset.height / factor / BLOCK_PX))
            for col in range(ceil(dataset.width / factor / BLOCK_PX))
        ]
        if len(levels) > len(_factors(dataset.shape)) and max(ends) <= path.stat().st_size:
            return
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))


def _block_end(dataset: Any, level: int | None, row: int, col: int) -> float:
    parts = (f"BLOCK_{part}_{col}_{row}" for part in ("OFFSET", "SIZE"))
    return sum(int(dataset.get_tag_item(part, "TIFF", 1, level) or 0) or inf for part in parts)


def _factors(shape: tuple[int, int]) -> list[int]:
    return [2**level for level in range(1, 15) if max(shape) > BLOCK_PX * 2**level]
