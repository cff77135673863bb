"""Reading masks as people save them."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.errors import Unusable
from inference.segmentation.boxes import Box
from inference.segmentation.rasters import Floats, Mask, Raster

BACKGROUND, TARGET, UNLABELLED = 0, 1, 255
Labels = NDArray[np.uint8]


class LabelSource:
    """The darkest value is background, and the mask's one other value or colour is the target.

    Unlabelled are pixels that are transparent, mid-grey or without data, and with `ones`, 255.
    """

    def __init__(self, raster: Raster, *, ones: bool = False) -> None:
        self.raster, self.name, self.extent = raster, raster.name, raster.extent
        self.dtype: np.dtype[Any] = np.dtype(np.float32)
        raster.take_by_value()  # ImageJ saves a mask with its 255 shown as black.
        self.ones = ones and raster.bits > 1
        self.fill: float | None = None
        if raster.dataset.nodata in (0, 255) and not self._is_see_through():
            self.fill = raster.dataset.nodata  # A GIS sets these unasked.
        counts = self._counts()
        marks, top = set(counts) - {0}, max(counts, default=0)
        self.shows_ones = marks == {1, 255} or (marks == {1} and raster.dataset.nodata == 255)
        """Whether it marks the target with 1, and what is unlabelled with 255."""
        self.threshold = (top + min(counts) * (len(counts) == 2)) / 2 if counts else 0
        between = sum(n for level, n in counts.items() if 0.2 * top < level < 0.8 * top)
        # Soft edges and JPEG's ripples give many levels, but leave few pixels in between.
        if len(counts) > 2 and between > counts.total() * (0.15 if len(counts) > 8 else 0.001):
            raise Unusable(
                f"{self.name} has {len(counts)} levels, so it is not a mask of one thing. "
                "Save it with the target in white and the rest in black."
            )
        partial = counts.total() < np.prod(self.extent.shape)
        if partial and counts and min(counts) > self.threshold:
            raise Unusable(
                f"{self.name} labels no background. Save it with the target in white, and the rest "
                "in black where it is now transparent."
            )

    def read(self, box: Box) -> tuple[Floats, Mask]:
        """1 on the target, and which pixels are labelled."""
        levels, known = self._levels(box)
        return (known & (levels > self.threshold))[None].astype(np.float32), known

    def joint_width_px(self) -> float:
        """The mean width of a network of lines, from its area and the length of its edges."""
        area = edges = 0
        for box in self.extent.pieces(2048, 2048):
            (target,), _ = self.read(box)
            area += int(np.count_nonzero(target))
            edges += sum(int(np.count_nonzero(np.diff(target, axis=axis))) for axis in (0, 1))
        return 2 * area / max(edges, 1)

    def _is_see_through(self) -> bool:
        """Whether a palette's transparent entry comes beside a black background and a target."""
        return self.raster.opaque is not None and set(self._counts()) > {0}

    def _counts(self) -> Counter[float]:
        counts: Counter[float] = Counter()
        for box in self.extent.pieces(2048, 2048):
            levels, known = self._levels(box)
            found = np.unique_counts(levels[known].round(2))
            counts.update(dict(zip(found.values.tolist(), found.counts.tolist(), strict=True)))
        return counts

    def _levels(self, box: Box) -> tuple[Floats, Mask]:
        values, known = self.raster.read(box)
        levels = values.max(axis=0)
        if self.fill is not None:
            levels, known = np.where(known, levels, np.float32(self.fill)), np.ones_like(known)
        known &= (abs(values - 127.5) > 0.5).any(axis=0)
        return levels, known & (levels != 255) if self.ones else known
