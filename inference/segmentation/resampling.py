"""A raster at another size. What a window shows does not depend on the other windows."""

from math import ceil
from typing import Any, Protocol

import numpy as np
from PIL import Image

from inference.segmentation.boxes import Box
from inference.segmentation.rasters import Floats, Mask

PIECE_PX = 2048


class Grid(Protocol):
    name: str
    extent: Box
    dtype: np.dtype[Any]

    def read(self, box: Box) -> tuple[Floats, Mask]: ...


class Resampled:
    """A pixel holds data if most of what it covers does."""

    def __init__(self, grid: Grid, shape: tuple[int, int]) -> None:
        self.grid, self.name, self.dtype, self.extent = (
            grid,
            grid.name,
            grid.dtype,
            Box(0, 0, *shape),
        )
        self.steps = np.array(grid.extent.shape) / shape

    def read(self, box: Box) -> tuple[Floats, Mask]:
        side = max(1, int(PIECE_PX / self.steps.max()))
        pieces = [(piece, self._planes(piece)) for piece in box.pieces(side, side)]
        planes = np.empty((len(pieces[0][1]), *box.shape), np.float32)
        for piece, part in pieces:
            planes[:, *piece.inside(box)] = part
        values, valid = planes[:-1], planes[-1] > 0.5
        if not (planes[-1] == 1).all():  # Holes, which most windows lack.
            values /= planes[-1].clip(0.5)
            values *= valid
        return values, valid

    def _planes(self, box: Box) -> list[Floats]:
        covered = box.carried(self.extent, self.grid.extent)
        around = covered.grown(ceil(self.steps.max()) + 1, within=self.grid.extent)
        values, valid = self.grid.read(around)
        top, left, bottom, right = box * np.tile(self.steps, 2) - np.tile(around[:2], 2)
        exact = (left, top, min(right, around.shape[1]), min(bottom, around.shape[0]))
        return [
            np.asarray(
                Image.fromarray(plane).resize(box.shape[::-1], Image.Resampling.BILINEAR, exact)
            )
            for plane in (*values, valid.astype(np.float32))
        ]


def reduced(grid: Grid, reduction: float) -> Grid:
    height, width = (max(1, round(side / reduction)) for side in grid.extent.shape)
    return grid if reduction == 1 else Resampled(grid, (height, width))
