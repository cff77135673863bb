"""From the points of one bay to pixels of depth, leaving out what is not lining."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_closing

from inference.tunnels.centreline import Singles
from inference.tunnels.lining import Lining
from inference.tunnels.smoothing import Values, cell_medians
from inference.tunnels.spools import BAY_M, Bays, batches
from inference.tunnels.surface import (
    ANGLES,
    LEAST_CLUTTER_M,
    RING_M,
    SECTOR,
    SECTORS,
    WIDEST_CLUTTER_M,
    beneath,
    local_median,
    off_surface,
)

RINGS_A_BAY = round(BAY_M / RING_M)
POINTS_A_CELL = 12
DEEPEST_M = 0.35
"""Two rings of brick may be missing. What lies deeper is a niche or an opening."""
ROUGHEST_M = 0.04
"""Depths that scatter more within a pixel are of a face seen edgeways, such as a portal's."""
TOE_M = 0.08
"""So close to a wall's foot, its points are mixed with the ballast's."""
TABLE_STEP_M, TABLE_SECTORS = 0.025, 2 * SECTORS
TABLE_ANGLES = (np.arange(TABLE_SECTORS) + 0.5) * 2 * np.pi / TABLE_SECTORS - np.pi
DEFORMATION_M = 0.5


class Sheet(NamedTuple):
    """A raster's grid. Columns run along the tunnel, and rows from the right wall to the left."""

    pixel_m: float
    right_m: float
    rows: int
    columns: int

    @property
    def across_m(self) -> Values:
        return self.right_m - (np.arange(self.rows) + 0.5) * self.pixel_m


def rings_of(bays: Bays, bay: int) -> Values:
    """The median radius in each ring and sector, from some of the points."""
    count = RINGS_A_BAY * SECTORS
    every = max(1, int(bays.sizes[bay]) // (count * POINTS_A_CELL)) | 1
    parts = [rows[:, ::every].copy() for rows in bays.read(bay)]
    along, angle, radius = np.concatenate([np.empty((3, 0), np.float32), *parts], axis=1)
    rings = (along / RING_M).astype(int).clip(0, RINGS_A_BAY - 1)
    cells = rings * SECTORS + ((angle + np.pi) / SECTOR).astype(int) % SECTORS
    return cell_medians(cells, radius, count).reshape(RINGS_A_BAY, SECTORS)


class BayMap:
    """What turns the points of one bay into pixels. Depth is in metres, towards the track."""

    def __init__(self, lining: Lining, rings: Values, bay: int, *, filtered: bool) -> None:
        surface, length_m = lining.surface, lining.length_m
        self.bay, self.start_m = bay, bay * BAY_M
        halo = round(WIDEST_CLUTTER_M / RING_M)
        first = bay * RINGS_A_BAY - halo
        near = np.arange(first, first + RINGS_A_BAY + 2 * halo).clip(0, len(rings) - 1)
        self.rings_m = (np.arange(first, first + len(near)) + 0.5) * RING_M
        radii, slopes, self.ring_arcs = surface.tables(self.rings_m, ANGLES)
        left, right = surface.feet_at(self.rings_m)
        depths = (radii - rings[near]) * radii / np.hypot(radii, slopes)
        depths[(left[:, None] > ANGLES) | (right[:, None] < ANGLES)] = np.nan
        cell_m = np.median(radii[:, SECTORS // 2]) * SECTOR
        self.filtered, proudest = filtered, np.full(depths.shape, np.inf)
        if filtered:
            depths[depths < -DEEPEST_M] = np.nan
            floor = beneath(depths, (halo | 1, int(WIDEST_CLUTTER_M / cell_m) | 1))
            proudest = floor.clip(0, DEEPEST_M) + LEAST_CLUTTER_M
            depths[depths > proudest] = np.nan
        empty = np.isnan(rings[near])
        missed = empty & binary_closing(~np.isnan(depths), np.ones((3, 3)))  # By sparse points.
        size = (round(DEFORMATION_M / RING_M) | 1, int(DEFORMATION_M / cell_m) | 1)
        self.moved = np.where(~np.isnan(depths) | missed, local_median(depths, size), np.nan)
        along_m = (np.arange(round(BAY_M / TABLE_STEP_M)) + 0.5) * TABLE_STEP_M
        radii, slopes, arcs = surface.tables(self.start_m + along_m, TABLE_ANGLES)
        proudest = proudest[halo + (along_m / RING_M).astype(int)].repeat(2, axis=1)
        left, right = surface.feet_at(self.start_m + along_m)
        toe = TOE_M / np.hypot(radii, slopes) * filtered
        proudest[
            (left[:, None] + toe > TABLE_ANGLES) | (right[:, None] - toe < TABLE_ANGLES)
        ] = -np.inf
        deepest = np.full(proudest.shape, DEEPEST_M if filtered else np.inf)
        if filtered:  # At an open end, the portal's face runs back from the lining.
            deepest[abs(self.start_m + along_m - length_m / 2) > length_m / 2 - RING_M] = 0.025
        self.tables = [
            table.astype(np.float32).ravel() for table in (radii, slopes, arcs, proudest, deepest)
        ]

    def pixels(self, bays: Bays, sheet: Sheet) -> tuple[int, Singles]:
        """The first column, and each pixel's sum and count of depths, and whether it holds clutter.

        Each of the three planes has a row for each of the raster's columns.
        """
        first, shift = divmod(round(self.start_m / sheet.pixel_m, 6), 1)
        shape = (int(BAY_M / sheet.pixel_m + shift) + 1, sheet.rows)
        sums, counts, hidden, squares = planes = np.zeros((4, shape[0] * shape[1]), np.float32)
        for chunk in bays.read(self.bay):
            for along, angle, radius in batches(chunk):
                across, depth, lining = self._measured(along, angle, radius)
                rows = (
                    ((sheet.right_m - across) / sheet.pixel_m)
                    .astype(np.int32)
                    .clip(0, sheet.rows - 1)
                )
                columns = (along / sheet.pixel_m + shift).astype(np.int32).clip(0, shape[0] - 1)
                cells = (columns * sheet.rows + rows).astype(np.intp)
                hidden[cells[~lining & (abs(depth) < DEEPEST_M)]] = 1
                depth *= lining
                np.add.at(sums, cells, depth)
                np.add.at(squares, cells, depth * depth)
                np.add.at(counts, cells, lining.astype(np.float32))
        if self.filtered:
            edgeways = np.flatnonzero(squares * counts - sums * sums > (ROUGHEST_M * counts) ** 2)
            planes[:3, edgeways] = [[0], [0], [1]]
        return int(first), planes[:3].reshape(3, *shape)

    def deformation(self, sheet: Sheet) -> Singles:
        """For each ring of the bay, the depth without its joints and the steps between blocks."""
        own = (self.rings_m > self.start_m) & (self.rings_m < self.start_m + BAY_M)
        rows = [
            np.interp(sheet.across_m, arcs, moved)
            for arcs, moved in zip(self.ring_arcs[own], self.moved[own], strict=True)
        ]
        return np.array(rows, np.float32)

    def _measured(
        self, along: Singles, angle: Singles, radius: Singles
    ) -> tuple[Singles, Singles, np.ndarray]:
        turns = (angle + np.float32(np.pi)) * np.float32(TABLE_SECTORS / (2 * np.pi))
        sectors = np.floor(turns).clip(0, TABLE_SECTORS - 1)
        turn = (turns - sectors - 0.5) * np.float32(2 * np.pi / TABLE_SECTORS)
        cells = (np.floor(along / TABLE_STEP_M) * TABLE_SECTORS + sectors).astype(np.intp)
        radii, slopes, arcs, proudest, deepest = (
            table.take(cells, mode="clip") for table in self.tables
        )
        across, depth = off_surface(radii, slopes, arcs, turn=turn, radius=radius)
        return across, depth, (depth < proudest) & (depth > -deepest)


def filled(sums: Singles, counts: Singles, hidden: Singles, reach: int) -> Singles:
    """Mean depths. A gap between points takes their mean. Holes and hidden places are NaN."""
    seen = counts > 0
    near = _around(counts, reach, np.add)
    gaps = _around(near > 0, reach, np.logical_and) & ~_around(hidden > 0, reach, np.logical_or)
    sums = np.where(seen, sums, _around(sums, reach, np.add))
    depths = np.full_like(sums, np.nan)
    return np.divide(sums, np.where(seen, counts, near), depths, where=seen | gaps)


def _around(plane: np.ndarray, reach: int, combine: np.ufunc) -> np.ndarray:
    """Over a square about each pixel. For a small one this is far faster than SciPy's filters."""
    for _ in range(2):
        total = plane.copy(order="K")
        for shift in range(1, reach + 1):
            combine(total[shift:], plane[:-shift], out=total[shift:])
            combine(total[:-shift], plane[shift:], out=total[:-shift])
        plane = total.T
    return plane
