"""From a finite-element model's grid of crack widths to a pattern."""

from pathlib import Path

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from pydantic import ValidationError
from scipy import ndimage
from skimage.morphology import skeletonize

from crackgen import Crack, Facade, Pattern
from crackgen.images import UnreadableFile
from crackgen.patterns import Floats, Points, first_fault
from inference.facades.grid_files import Grid, has_only_cracks, read_grid
from inference.facades.openings import opening_between
from inference.facades.orientation import SIDEWAYS, UPSIDE_DOWN, Up, upright_cells
from inference.similarity.drawings import NOMINAL_HEIGHT_M
from inference.similarity.tracing import trace_lines

NARROWEST_MM = 0.1
BACKGROUND, FAINTEST = 5, 0.02
"""A smeared-crack model opens a little everywhere. A crack is this many times wider than the median
cell, and at least this share of the widest."""
WORKING_PX = 400
SHORTEST_CRACK = 0.03
"""As a share of the facade's diagonal."""


class UpsideDown(UnreadableFile):
    """A door or a gable shows that the rows do not run from the top."""


def pattern_from_grid(
    grid: ArrayLike | Path | Grid,
    *,
    size_m: tuple[float, float] | None = None,
    up: Up | None = None,
) -> Pattern:
    """The pattern in an array, a CSV file or an NPY file of crack widths in mm.

    `up` names the side of the array at which the facade's top lies. Without it, coordinates say,
    or else rows run from the top. NaN marks an opening, or the sky beside a gable. Without the
    facade's width and height, the cells are square. An uncracked model gives no cracks.
    """
    if not isinstance(grid, Grid):
        grid = read_grid(grid) if isinstance(grid, Path) else Grid(np.asarray(grid, float))
    up, found_m = up or grid.up, grid.size_m
    widths = _checked(upright_cells(np.atleast_1d(grid.widths_mm), up or "top"))
    if not up and _is_upside_down(np.isnan(widths)):
        raise UpsideDown(f"{UPSIDE_DOWN} Say which way is up, or reverse its rows.")
    if found_m and up in SIDEWAYS:
        found_m = found_m[::-1]
    rows, columns = widths.shape
    nominal_m = (NOMINAL_HEIGHT_M * columns / rows, NOMINAL_HEIGHT_M)
    size = np.array(size_m or found_m or nominal_m).round(3)
    try:
        return Pattern(facade=_facade(np.isnan(widths), size), cracks=_cracks(widths, size))
    except ValidationError as error:
        raise UnreadableFile(f"It does not describe a facade ({first_fault(error)}).") from error


def _checked(widths: Floats) -> Floats:
    """With the bottom row first, and without a margin of NaN."""
    if widths.ndim != 2 or min(widths.shape) < 3:
        raise UnreadableFile(
            f"Its shape is {widths.shape}. A grid of crack widths has two axes, rows and columns, "
            "with at least 3 cells along each."
        )
    if widths.shape[1] <= 8 < len(widths) / widths.shape[1]:
        raise UnreadableFile(
            "It looks like a list of points, and not like a facade. "
            'Save it as CSV, with columns named "x", "y" and "width_mm".'
        )
    if np.isinf(widths).any() or (widths > 1000).any():
        raise UnreadableFile("It has cracks over 1,000 mm wide. Give the widths in mm.")
    if has_only_cracks(widths):
        return np.nan_to_num(widths)[::-1]
    return widths[ndimage.find_objects((~np.isnan(widths)).astype(int))[0]][::-1]


def _is_upside_down(void: NDArray[np.bool_]) -> bool:
    """Doors stand on the ground, and a gable leaves sky in the two top corners."""
    holes, _ = ndimage.label(void)
    boxes = [box for box in ndimage.find_objects(holes) if void[box].all()]
    levels = [rows for rows, across in boxes if 0 < across.start < across.stop < void.shape[1]]
    if any(rows.start == 0 for rows in levels):
        return False
    hanging_door = any(rows.stop == len(void) for rows in levels)
    return hanging_door or bool(void[0, [0, -1]].all() and not void[-1, [0, -1]].any())


def _facade(void: NDArray[np.bool_], size: Floats) -> Facade:
    cell = size / void.shape[::-1]
    holes, _ = ndimage.label(void)
    openings = []
    for rows, columns in ndimage.find_objects(holes):
        if rows.stop < len(void):
            corners = [(columns.start, rows.start), (columns.stop, rows.stop)]
            openings.append(opening_between(cell * corners))
    outline_m = _outline(void, cell) if void[-1].any() else None
    return Facade(width_m=size[0], height_m=size[1], openings=tuple(openings), outline_m=outline_m)


def _outline(void: NDArray[np.bool_], cell: Floats) -> Points:
    """The ground, and the top of each column of cells."""
    rows, columns = void.shape
    tops = np.column_stack([np.linspace(0, columns, columns), rows - void[::-1].argmin(axis=0)])
    skyline = shapely.LineString(tops[::-1]).simplify(1.5).coords
    return tuple(map(tuple, (cell * [(0, 0), (columns, 0), *skyline]).round(3).tolist()))


def _cracks(widths: Floats, size: Floats) -> tuple[Crack, ...]:
    median, widths = np.nanmedian(widths.clip(0)), np.nan_to_num(widths).clip(0)
    widest = widths.max()
    least = max(NARROWEST_MM, FAINTEST * widest, min(BACKGROUND * median, (median + widest) / 2))
    if widest < least or median == widest:
        return ()
    shape = np.maximum(3, (size[::-1] / size.max() * WORKING_PX).round()).astype(int)
    zoom = shape / widths.shape
    ridges = widths * (widths >= ndimage.maximum_filter(widths, 3) / 2)
    pooled = ndimage.maximum_filter(ridges, np.ceil(1 / zoom).astype(int))
    fine = ndimage.zoom(pooled, zoom, order=0, mode="nearest", grid_mode=True)
    # Cells that meet only at a corner belong to one crack.
    cracked = ndimage.maximum_filter(fine >= least, 3)
    reach = ndimage.distance_transform_edt(cracked)
    points = np.argwhere(skeletonize(cracked))[:, ::-1].astype(float)
    shortest_px = max(SHORTEST_CRACK * np.hypot(*shape), 1.2 * zoom.max())
    lines = trace_lines(points, shortest_px=shortest_px)
    return tuple(_crack(line, fine, reach, size) for line in lines)


def _crack(line: Floats, widths: Floats, reach: Floats, size: Floats) -> Crack:
    """Its width is the greatest across the cracked band, and it starts at its wider end."""
    at = line[:, ::-1].astype(int)
    radii = reach[*at.T].astype(int)
    widths_mm = np.array(
        [
            widths[max(0, row - r) : row + r + 1, max(0, column - r) : column + r + 1].max()
            for (row, column), r in zip(at, radii, strict=True)
        ]
    )
    for end, inner in ((0, 1), (-1, -2)):  # Thinning has shortened the band by its half width.
        heading = line[end] - line[inner]
        line[end] += (radii[end] - 1) * heading / np.hypot(*heading)
    points_m = ((line + 0.5) / widths.shape[::-1]).clip(0, 1) * size
    first, last = (half.mean() for half in np.array_split(widths_mm, 2))
    order = -1 if last > first else 1
    return Crack.through(points_m[::order], widths_mm[::order])
