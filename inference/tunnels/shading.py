"""A picture of a depth map in which the joints show, however the lining is shaped."""

from pathlib import Path

import numpy as np

from inference.segmentation.kinds import KINDS
from inference.segmentation.labels import UNLABELLED
from inference.segmentation.rasters import BLOCK_PX, Raster
from inference.segmentation.signals import Source
from inference.segmentation.writing import new_raster


def shade(depth: Raster, path: Path) -> None:
    """Hollows are dark, and the light comes from the top left."""
    source = Source(depth, KINDS["joints"])
    with new_raster(path, depth.extent.shape, {}, dtype="uint8", picture=True) as file:
        for box in depth.extent.pieces(3 * BLOCK_PX, 3 * BLOCK_PX):
            around = box.grown(1, within=depth.extent)
            (relief,), valid = source.read(around)
            edged = np.pad(relief, 1, "edge")
            lit = edged[2:, 2:] - edged[:-2, :-2]
            greys = (150 + 104 * np.tanh(0.9 * relief + 0.35 * lit)).astype(np.uint8)
            greys[~valid] = UNLABELLED
            file.write(greys[box.inside(around)], 1, window=box.window)
