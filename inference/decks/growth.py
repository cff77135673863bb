"""What has changed between two surveys of one deck, on the ground that both assessed."""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil, sqrt

import numpy as np
import shapely
from rasterio.features import rasterize
from rasterio.transform import Affine
from scipy import fft

from inference.decks.shapes import Pieces, Shape, as_one, both, joined, mended, moved, parts

MOST_SHIFT_M, CELL_M, MOST_CELLS = 4, 0.05, 2_000_000
"""Two flights without ground control can place one deck metres apart."""
FEWEST_MATCHES = 3
JITTER_M = 0.1
"""Two surveys of an unchanged defect differ by strips that are narrower than this."""


@dataclass(frozen=True)
class Growth:
    shift_px: tuple[float, float]
    """By which the earlier survey was moved."""
    common: Shape
    before: Shape
    now: Shape
    new: Shape
    """Defects that touch none of the earlier ones."""
    spread: Shape
    gone: Shape


@lru_cache(maxsize=2)
def compare(
    *, before: Shape, assessed_before: Shape, now: Shape, assessed_now: Shape, metre_px: float
) -> Growth:
    """All shapes are in the later survey's pixels."""
    shift_px = _best_shift(
        both(before, assessed_now.buffer(MOST_SHIFT_M * metre_px)), now, metre_px
    )
    defects, ground = (
        mended(moved(shape, Affine.translation(*shift_px))) for shape in (before, assessed_before)
    )
    matches = shapely.intersects_xy(
        now, shapely.get_coordinates(shapely.point_on_surface(parts(defects)))
    ).sum()
    # One or two defects match by chance, so the decks themselves must then fit better too.
    overlaps = [(shape & assessed_now).area for shape in (ground, assessed_before)]
    if matches >= FEWEST_MATCHES or overlaps[0] > overlaps[1]:
        before, assessed_before = defects, ground
    else:
        shift_px = 0, 0
    common = both(assessed_before, assessed_now)
    pieces = Pieces(now)
    grown = np.unique(pieces.tree.query(parts(before), "intersects")[1])
    new, old = (
        both(as_one(s), common) for s in (np.delete(pieces.parts, grown), pieces.parts[grown])
    )
    before, now = both(before, common), both(now, common)

    def beyond_jitter(shape: Shape) -> Shape:
        cores = shapely.buffer(parts(shape), -JITTER_M / 2 * metre_px, quad_segs=2)
        return joined(shapely.buffer(cores, JITTER_M / 2 * metre_px, quad_segs=2))

    spread, gone = beyond_jitter(old - before), beyond_jitter(before - now)
    return Growth(shift_px, common, before, now, new, spread, gone)


def _best_shift(before: Shape, now: Shape, metre_px: float) -> tuple[float, float]:
    """The least that lays most of the earlier defects on later ones, if any does."""
    if before.is_empty or now.is_empty:
        return 0, 0
    left, top, right, bottom = joined([before.envelope, now.envelope]).bounds
    cell_px = max(CELL_M * metre_px, sqrt((right - left) * (bottom - top) / MOST_CELLS))
    size = ceil((bottom - top) / cell_px), ceil((right - left) / cell_px)
    grid = Affine(cell_px, 0, left, 0, cell_px, top)
    first, second = (rasterize([s], size, transform=grid, dtype="float32") for s in (before, now))
    reach = ceil(MOST_SHIFT_M * metre_px / cell_px)
    padded = [fft.next_fast_len(side + reach) for side in size]
    products = fft.rfft2(second, padded) * fft.rfft2(first, padded).conj()
    down, across = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    overlaps = fft.irfft2(products, padded)[down, across]
    distances = np.hypot(down, across) * cell_px
    overlaps[distances > MOST_SHIFT_M * metre_px] = 0
    if overlaps.max() < 0.5 * min(first.sum(), second.sum()):
        return 0, 0
    nearest = np.where(overlaps >= 0.995 * overlaps.max(), distances, np.inf).argmin()
    row, column = np.unravel_index(nearest, overlaps.shape)
    return float(across[0, column] * cell_px), float(down[row, 0] * cell_px)
