"""Listing every block of a lining, a window at a time."""

from collections.abc import Callable
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from inference.segmentation.blocks import SMALLEST_BLOCK_PX, Blocks
from inference.segmentation.boxes import Box
from inference.segmentation.labels import TARGET, UNLABELLED, Labels
from inference.segmentation.maps import Table
from inference.segmentation.rasters import BLOCK_PX, Raster
from inference.segmentation.writing import new_raster

LONGEST_M, LONGEST_PX = 2.5, 1200
"""A longer region is not a block, but masonry whose joints were not found."""
UNRESOLVED = 2**31 - 1
"""The number of all such regions."""
WINDOW_PX = 4 * BLOCK_PX
NEIGHBOURS = 8
STEPS_A_MM = 64
BLOCKS = np.dtype(
    [(name, np.int64) for name in (*Box._fields, "area_px")]
    + [(name, np.float64) for name in ("x", "y")]
    + [(name, np.float32) for name in ("depth_mm", "face_loss_mm", "deepest_loss_mm")]
    + [("whole", np.bool_)]
)
"""Block n is row n - 1. One that is not `whole` reaches an edge or a place that is not assessed."""


class Inventory(NamedTuple):
    blocks: Table
    assessed_px: int
    joint_px: int


def take_inventory(
    labels_in: Callable[[Box], Labels],
    extent: Box,
    path: Path,
    *,
    pixel_m: float,
    depth: Raster | None,
    progress: Callable[[float], None] = lambda share: None,
) -> Inventory:
    """Writes each pixel's block number, which rises roughly with the chainage."""
    longest = min(ceil(LONGEST_M / pixel_m), LONGEST_PX)
    boxes = sorted(extent.pieces(WINDOW_PX, WINDOW_PX), key=lambda box: box.left)
    straddling: dict[int, int] = {}  # Blocks in several windows, known by their first pixel.
    tables, count, assessed_px, joint_px = [], 0, 0, 0
    with new_raster(path, extent.shape, {}, dtype="uint32") as file:
        for done, box in enumerate(boxes):
            progress(done / len(boxes))
            around = box.grown(longest + 1, within=extent)
            labels, core = labels_in(around), box.inside(around)
            assessed_px += int(np.count_nonzero(labels[core] != UNLABELLED))
            joint_px += int(np.count_nonzero(labels[core] == TARGET))
            found = Blocks(labels == 0)
            table, firsts = _measured(found, labels, around, extent)
            top, left, bottom, right = (table[name] for name in Box._fields)
            heights, widths, areas_px, xs = bottom - top, right - left, table["area_px"], table["x"]
            sides = np.maximum(heights, widths)
            here = np.bincount(found.numbers[core].ravel(), minlength=found.count + 1)[1:]
            real = (here > 0) & (sides <= longest) & (areas_px >= SMALLEST_BLOCK_PX)
            numbers = np.array([straddling.get(first, 0) for first in firsts.tolist()], np.uint32)
            new = np.flatnonzero(real & (numbers == 0))
            new = new[np.argsort(xs[new], stable=True)]
            numbers[new] = count + 1 + np.arange(len(new))
            shared = new[here[new] < areas_px[new]]
            straddling.update(zip(firsts[shared].tolist(), numbers[shared].tolist(), strict=True))
            if depth:
                table["depth_mm"], table["deepest_loss_mm"] = _face_depths(found, depth, around)
            tables.append(table[new])
            count += len(new)
            lookup = np.insert(
                np.where(real, numbers, (sides > longest) * np.uint32(UNRESOLVED)), 0, 0
            )
            file.write(lookup[found.numbers[core]], 1, window=box.window)
    blocks = np.concatenate(tables)
    sound = _sound_depths(blocks)
    # As they are printed, so that a count of those over a limit agrees with the table.
    blocks["face_loss_mm"] = (sound - blocks["depth_mm"]).round(1)
    blocks["deepest_loss_mm"] = (sound - blocks["deepest_loss_mm"]).round(1)
    return Inventory(blocks, assessed_px, joint_px)


def _measured(
    found: Blocks, labels: Labels, around: Box, extent: Box
) -> tuple[Table, NDArray[np.int64]]:
    """The regions' rows of the table, and where in the raster each one's first pixel is."""
    table = np.zeros(found.count, BLOCKS)
    table["depth_mm"] = table["deepest_loss_mm"] = np.nan
    rows, starts = found.rows + around.top, found.starts + around.left
    table["top"], table["left"] = extent.shape
    np.minimum.at(table["top"], found.owners, rows)
    np.minimum.at(table["left"], found.owners, starts)
    np.maximum.at(table["bottom"], found.owners, rows + 1)
    np.maximum.at(table["right"], found.owners, starts + found.lengths)
    table["area_px"] = found.areas
    table["y"], table["x"] = (found.centres + 0.5 + around[:2]).T
    at_edge = found.numbers[~ndimage.binary_erosion(labels != UNLABELLED)]
    table["whole"] = np.bincount(at_edge, minlength=found.count + 1)[1:] == 0
    first_runs = np.unique(found.owners, return_index=True)[1]
    return table, (rows * extent.right + starts)[first_runs]


def _face_depths(found: Blocks, depth: Raster, around: Box) -> NDArray[np.float64]:
    """Each face's median depth, and the depth behind which a tenth of it lies."""
    faces = found.numbers > 0
    steps = (depth.read(around)[0][0][faces] * STEPS_A_MM).clip(-(2**30), 2**30).astype(np.int64)
    ordered = np.sort((found.numbers[faces].astype(np.int64) << 32) + steps + 2**31)
    places = found.areas.cumsum() - found.areas * np.array([[0.5], [0.9]])
    return ((ordered[places.astype(np.intp)] & 2**32 - 1) - 2**31) / STEPS_A_MM


def _sound_depths(blocks: Table) -> NDArray[np.float64]:
    """The median face of each block's nearest neighbours.

    Distance across counts double, since a lining's shape changes faster that way than along it.
    """
    if len(blocks) < 2:
        return np.full(len(blocks), np.nan)
    centres = np.column_stack([blocks["x"], 2 * blocks["y"]])
    nearest = KDTree(centres).query(centres, list(range(2, min(NEIGHBOURS + 1, len(blocks)) + 1)))
    return np.median(blocks["depth_mm"][nearest[1]], axis=1)
