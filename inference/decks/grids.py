"""A mosaic that is held in memory, read as a file would be."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.segmentation.boxes import Box
from inference.segmentation.rasters import Floats, Mask


class InMemory:
    """Without `valid`, every finite value is data."""

    def __init__(self, values: NDArray[Any], valid: Mask | None = None, *, name: str = "") -> None:
        self.values, self.valid = values, np.isfinite(values) if valid is None else valid
        self.name, self.dtype, self.extent = name, values.dtype, Box(0, 0, *values.shape)

    def read(self, box: Box) -> tuple[Floats, Mask]:
        part = box.inside(self.extent)
        valid = self.valid[part]
        return np.where(valid, self.values[part], 0).astype(np.float32)[None], valid
