"""Measuring a mosaic's noise, together with the surface's own fine mottle."""

import numpy as np

from inference.segmentation.resampling import Grid

WINDOW_PX, MOST_WINDOWS = 192, 24
CALMER_HALF_RMS = 0.3777
"""Of a standard normal variable, over the half of its values that are nearest to 0."""


def measure_noise(grid: Grid, *, lag_px: int) -> float:
    """A standard deviation in the grid's own unit, or NaN if too few pixels hold data.

    Second differences cancel slopes, and a lag of some pixels catches noise that stitching has
    smeared. Only their calmer half counts, which leaves out the edges of defects and markings.
    """
    boxes, seen = list(grid.extent.pieces(WINDOW_PX, WINDOW_PX)), []
    for number in np.random.default_rng(0).permutation(len(boxes)):
        values, valid = grid.read(boxes[number])
        plane = np.where(valid, values[0], np.nan)
        bends = np.concatenate(
            [
                (rows[2 * lag_px :] - 2 * rows[lag_px:-lag_px] + rows[: -2 * lag_px]).ravel()
                for rows in (plane, plane.T)
            ]
        )
        if len(bends := bends[np.isfinite(bends)]):
            seen.append(bends**2 / 6)
        if len(seen) == MOST_WINDOWS:
            break
    if (half := sum(map(len, seen)) // 2) < 20:
        return np.nan
    return float(np.partition(np.concatenate(seen), half)[:half].mean() ** 0.5 / CALMER_HALF_RMS)
