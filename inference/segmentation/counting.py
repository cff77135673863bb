"""Counting the blocks of a mask that does not fit in memory."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from inference.segmentation.rasters import Raster

STRIP_PX = 4_000_000


class BlockCount(NamedTuple):
    whole: int
    cut: int
    """Those that reach the raster's edge, or pixels without data."""
    whole_area_px: int


def count_blocks(mask: Raster) -> BlockCount:
    """Strip by strip. Only the blocks on the last row so far are carried on to the next strip."""
    height, width = mask.extent.shape
    wide = width > height
    step = max(1, STRIP_PX // min(height, width))
    frontier = np.zeros(min(height, width), np.intp)
    carried = np.zeros((2, 1))  # For each block: its pixels, and those that lie at an edge.
    totals = np.zeros(3, np.int64)
    for box in mask.extent.pieces(*((height, step) if wide else (step, width))):
        around = box.grown(1, within=mask.extent)
        (joints,), valid = mask.read(around)
        at_edge = ~ndimage.binary_erosion(valid)[box.inside(around)]
        faces = (valid & (joints == 0))[box.inside(around)]
        if wide:
            faces, at_edge = faces.T, at_edge.T
        numbers, count = ndimage.label(faces)
        sizes = [
            np.bincount(part, minlength=count + 1) for part in (numbers[faces], numbers[at_edge])
        ]
        nodes = np.concatenate([sizes, carried], axis=1)
        touching = faces[0] & (frontier > 0)
        links = numbers[0][touching], frontier[touching] + count + 1
        graph = coo_array((np.ones(touching.sum()), links), shape=(nodes.shape[1],) * 2)
        merged = connected_components(graph, directed=False)[1]
        areas, edges = (np.bincount(merged, weights) for weights in nodes)
        last = (box.bottom, box.right) == (height, width)
        going_on = np.unique(merged[numbers[-1][faces[-1] & (not last)]])
        frontier = np.where(faces[-1], np.searchsorted(going_on, merged[numbers[-1]]) + 1, 0)
        carried = np.pad([areas[going_on], edges[going_on]], [(0, 0), (1, 0)])
        areas[going_on] = 0
        whole = (areas > 0) & (edges == 0)
        totals += np.array([whole.sum(), ((areas > 0) & ~whole).sum(), areas[whole].sum()], int)
    return BlockCount(*totals.tolist())
