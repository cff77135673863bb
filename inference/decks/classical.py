"""The classical method: a defect is what stands out from its surroundings by a set contrast."""

from math import ceil
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from inference.decks.backgrounds import Background
from inference.decks.contrasts import SEEN_MM, Contrast
from inference.segmentation.boxes import Box
from inference.segmentation.rasters import Floats, Mask
from inference.segmentation.resampling import Resampled, reduced


class Settings(NamedTuple):
    window_m: float = 4
    """Of the running median that stands for sound concrete."""
    smoothing_m: float = 0.05
    narrowest_m: float = 0.3
    """Anything narrower, such as a line of paint, is taken out."""
    threshold_c: float = 0.25
    edge_share: float = 0.3
    """A defect ends where its contrast has fallen to this share of the greatest nearby."""


TUNED = Settings()
"""The best of the search in benchmarks/decks.py."""
NEARBY_M = 0.5
LEAST_SIGMAS = 3
"""The threshold never falls below this many standard deviations of the smoothed noise."""


class Excess:
    """A grid of how far the contrast exceeds its threshold, at the scale at which it is seen."""

    dtype = np.dtype[Any](np.float32)

    def __init__(self, contrast: Contrast, settings: Settings) -> None:
        self.grid, self.settings = reduced(contrast, contrast.reduction), settings
        self.name, self.extent = contrast.name, self.grid.extent
        pixel_m = (contrast.seen_mm or SEEN_MM) / 1000
        self.background = Background(self.grid, settings.window_m / pixel_m)
        self.sigma_px = settings.smoothing_m / pixel_m
        self.narrowest_px, self.nearby_px = (
            2 * round((length_m / pixel_m - 1) / 2) + 1
            for length_m in (settings.narrowest_m, 2 * NEARBY_M)
        )
        noise = abs(contrast.gain) * contrast.noise / max(1, 2 * self.sigma_px)
        self.threshold = max(settings.threshold_c, LEAST_SIGMAS * noise)

    def read(self, box: Box) -> tuple[Floats, Mask]:
        margin = ceil(4 * self.sigma_px) + self.narrowest_px + self.nearby_px
        around = box.grown(margin, within=self.extent)
        values, valid = self.grid.read(around)
        plane = (values[0] - self.background.read(around)) * valid
        plane = ndimage.gaussian_filter(plane, self.sigma_px)
        plane = ndimage.grey_opening(plane, self.narrowest_px)
        edges = self.settings.edge_share * ndimage.maximum_filter(plane, self.nearby_px)
        excess = (plane - edges.clip(self.threshold)) * valid
        return excess[None, *box.inside(around)], valid[box.inside(around)]


class LocalContrast:
    def __init__(self, contrast: Contrast, settings: Settings = TUNED) -> None:
        self.excess = Resampled(Excess(contrast, settings), contrast.extent.shape)

    def mask(self, box: Box) -> Mask:
        """On the mosaic's own pixels."""
        return self.excess.read(box)[0][0] > 0
