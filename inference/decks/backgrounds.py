"""The temperature that sound concrete would have at each place of a mosaic."""

from math import ceil, prod, sqrt

import numpy as np
from PIL import Image
from scipy import ndimage

from inference.segmentation.boxes import Box
from inference.segmentation.rasters import Floats
from inference.segmentation.resampling import PIECE_PX, Grid

WINDOW_CELLS = 9
MOST_CELLS = 4_000_000
"""On a vast mosaic the cells grow instead, so that memory does not."""


class Background:
    """A running median of the means of cells, which a defect smaller than the window leaves be."""

    def __init__(self, grid: Grid, window_px: float) -> None:
        least_px = ceil(sqrt(prod(grid.extent.shape) / MOST_CELLS))
        self.cell_px = max(round(window_px / WINDOW_CELLS), least_px)
        totals, counts = self._sums(grid)
        empty = counts < 0.25 * counts.max()
        nearest = ndimage.distance_transform_edt(empty, return_indices=True)[1]
        means = (totals / counts.clip(1))[*nearest]
        # Padded here, since the filter's own mirror fails on fewer cells than its window.
        reach = WINDOW_CELLS // 2
        medians = ndimage.median_filter(np.pad(means, reach, "symmetric"), WINDOW_CELLS)
        self.cells = Image.fromarray(
            ndimage.gaussian_filter(medians[reach:-reach, reach:-reach], 1)
        )

    def read(self, box: Box) -> Floats:
        top, left, bottom, right = (edge / self.cell_px for edge in box)
        part = (left, top, right, bottom)
        return np.asarray(self.cells.resize(box.shape[::-1], Image.Resampling.BILINEAR, part))

    def _sums(self, grid: Grid) -> Floats:
        cell = self.cell_px
        sums = np.zeros((2, *(ceil(side / cell) for side in grid.extent.shape)), np.float32)
        side = cell * max(1, PIECE_PX // 2 // cell)
        for box in grid.extent.pieces(side, side):
            values, valid = grid.read(box)
            tops, lefts = (np.arange(0, length, cell) for length in box.shape)
            for total, plane in zip(sums, (values[0], valid), strict=True):
                part = np.add.reduceat(np.add.reduceat(plane, lefts, 1, float), tops, 0)
                total[box.top // cell :, box.left // cell :][: len(tops), : len(lefts)] = part
        return sums
