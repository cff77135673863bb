"""Writing a lining's depth and deformation, a bay at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from math import ceil, sqrt
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rasterio.transform import Affine
from scipy.ndimage import uniform_filter

from inference.errors import Unusable
from inference.segmentation.rasters import BLOCK_PX, MAX_PIXELS
from inference.segmentation.writing import new_raster
from inference.tunnels.bearings import not_a_tunnel
from inference.tunnels.centreline import Singles
from inference.tunnels.lining import Lining
from inference.tunnels.mapping import RINGS_A_BAY, BayMap, Sheet, filled
from inference.tunnels.smoothing import Values
from inference.tunnels.spools import Bays
from inference.tunnels.surface import RING_M

WIDEST_GAP_M = 0.12


class Drawn(NamedTuple):
    mapped_px: int
    points: int
    spread_mm: float
    most_inwards: tuple[float, float, float]
    """The greatest deformation in millimetres, its chainage and its distance from the crown."""


def sheet_for(lining: Lining, pixel_m: float) -> Sheet:
    """The crown lies between two rows."""
    left, right = (ceil(abs(side).max() / pixel_m) for side in lining.girths().T)
    sheet = Sheet(pixel_m, right * pixel_m, left + right, ceil(lining.length_m / pixel_m))
    if sheet.rows * sheet.columns > MAX_PIXELS:
        raise Unusable(
            f"The map would have over {MAX_PIXELS:,} pixels. Choose larger pixels, or cut the "
            "scan into lengths."
        )
    return sheet


def draw(
    lining: Lining,
    bays: Bays,
    rings: Values,
    folder: Path,
    *,
    pixel_m: float,
    filtered: bool,
    progress: Callable[[float], None],
) -> Drawn:
    sheet, coarse = sheet_for(lining, pixel_m), sheet_for(lining, RING_M)
    moved = np.full((bays.count * RINGS_A_BAY, coarse.rows), np.nan, np.float32)

    def pieces() -> Iterator[tuple[int, Singles]]:
        for bay in range(bays.count):
            progress(bay / bays.count)
            found = BayMap(lining, rings, bay, filtered=filtered)
            moved[bay * RINGS_A_BAY :][:RINGS_A_BAY] = 1000 * found.deformation(coarse)
            yield found.pixels(bays, sheet)

    halo, totals = 2 * ceil(WIDEST_GAP_M / 2 / pixel_m), np.zeros(4)
    with _raster(folder / "depth.tif", sheet, lining) as file:
        for start, (sums, counts, hidden) in _blocks(pieces(), sheet, halo):
            own = slice(halo, halo + min(BLOCK_PX, sheet.columns - start))
            # Rounding to a sixty-fourth of a millimetre lets the file compress.
            depth = (
                np.rint(filled(sums, counts, hidden, _reach(counts, halo // 2))[own] * 64_000) / 64
            )
            file.write(depth.T, 1, window=((0, sheet.rows), (start, start + len(depth))))
            known = depth[np.isfinite(depth)]
            totals += np.array([len(known), counts[own].sum(), known.sum(), known @ known])
    moved = moved[: coarse.columns]
    # A cell with little around it, such as on a niche's floor, says nothing of the lining's shape.
    moved[uniform_filter(np.isfinite(moved).astype(np.float32), 5) < 0.5] = np.nan
    with _raster(folder / "deformation.tif", coarse, lining) as file:
        file.write(moved.T, 1)
    pixels, points, total, squares = totals
    if not pixels or np.isnan(moved).all():
        raise not_a_tunnel("none of it lies on a lining")
    ring, row = np.unravel_index(np.nanargmax(moved), moved.shape)
    chainage_m = lining.start_chainage_m + (int(ring) + 0.5) * RING_M
    bulge = float(moved[ring, row]), chainage_m, float(coarse.across_m[row])
    spread = sqrt(max(0, squares / pixels - (total / pixels) ** 2))
    return Drawn(int(pixels), int(points), spread, bulge)


@contextmanager
def _raster(path: Path, sheet: Sheet, lining: Lining) -> Iterator[Any]:
    step = sheet.pixel_m
    transform = Affine(step, 0, lining.start_chainage_m, 0, -step, sheet.right_m)
    with new_raster(path, (sheet.rows, sheet.columns), {"transform": transform}) as file:
        file.units = ["mm"]
        yield file


def _blocks(
    pieces: Iterator[tuple[int, Singles]], sheet: Sheet, halo: int
) -> Iterator[tuple[int, Singles]]:
    """The planes again, in strips as wide as the file's blocks, with a halo on each side."""
    start, width = -halo, BLOCK_PX + 2 * halo
    held = np.zeros((3, halo, sheet.rows), np.float32)
    for first, planes in chain(pieces, [(sheet.columns + 2 * width, held[:, :1].copy())]):
        shared = max(0, start + held.shape[1] - first)
        planes[:, :shared] += held[:, held.shape[1] - shared :][:, : planes.shape[1]]
        before = held[:, : first - start]
        gap = np.zeros((3, first - start - before.shape[1], sheet.rows), np.float32)
        held = np.concatenate([before, gap, planes], axis=1)
        while held.shape[1] > width and start + halo < sheet.columns:
            yield start + halo, held[:, :width]
            start, held = start + BLOCK_PX, held[:, BLOCK_PX:]


def _reach(counts: Singles, most: int) -> int:
    """How far to look for neighbours, so that points scattered at this density leave no gaps."""
    rows, columns = counts.sum(axis=0), int(counts.any(axis=1).sum())
    filled_rows = rows[rows > 0]
    density = float(np.quantile(filled_rows, 0.25)) / columns if columns else 1
    return min(most, max(1, ceil((sqrt(9 / density) - 1) / 2)))
