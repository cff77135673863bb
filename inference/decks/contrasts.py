"""A mosaic as the methods see it: degrees above the surroundings, or below them by night."""

from typing import Any

import numpy as np

from inference.decks.backgrounds import Background
from inference.decks.noise import measure_noise
from inference.segmentation.boxes import Box
from inference.segmentation.kinds import KINDS
from inference.segmentation.rasters import Floats, Mask
from inference.segmentation.resampling import Grid, reduced
from inference.segmentation.signals import HEAT_UNIT, Source

SEEN_MM = 40
"""Finer mosaics are reduced to pixels of this size."""
NARROWEST_PX = 48
"""Unless that would leave fewer across."""
BACKGROUND_PX = 288
NOISE_LAG_MM = 160
LOUDEST_C = 0.5
"""A noisier mosaic is turned down until its noise is this. None is ever turned up."""


def reduction_for(pixel_mm: float, extent: Box) -> float:
    return max(1, min(SEEN_MM / pixel_mm, min(extent.shape) / NARROWEST_PX))


class Contrast:
    """A grid on the mosaic's own pixels. Grey levels and counts become nominal degrees, which
    serve the methods and are never shown."""

    dtype = np.dtype[Any](np.float32)

    def __init__(
        self, mosaic: Grid, *, reduction: float, pixel_mm: float | None = None, night: bool = False
    ) -> None:
        self.mosaic, self.name, self.extent = mosaic, mosaic.name, mosaic.extent
        self.reduction = reduction
        self.per_degree = Source(mosaic, KINDS["delamination"]).unit / HEAT_UNIT["float"]
        self.background = Background(mosaic, BACKGROUND_PX * reduction)
        self.seen_mm = pixel_mm and pixel_mm * reduction
        lag_px = int(np.clip(round(NOISE_LAG_MM / (self.seen_mm or SEEN_MM)), 1, 16))
        self.noise = measure_noise(reduced(mosaic, reduction), lag_px=lag_px)
        """In the mosaic's own unit, at the scale at which it is seen."""
        quieter = max(1.0, self.noise / self.per_degree / LOUDEST_C)
        self.gain = (-1 if night else 1) / self.per_degree / quieter

    def read(self, box: Box) -> tuple[Floats, Mask]:
        values, valid = self.mosaic.read(box)
        return (values[:1] - self.background.read(box)) * self.gain * valid, valid
