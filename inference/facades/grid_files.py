"""Crack-width grids as finite-element programs, NumPy and spreadsheets save them."""

import re
from collections import Counter
from pathlib import Path
from tokenize import TokenError
from typing import NamedTuple

import numpy as np

from crackgen.images import UnreadableFile
from crackgen.patterns import Floats
from inference.facades.meshes import on_a_grid
from inference.facades.orientation import Up
from labelling.agreement.cells import key
from labelling.agreement.ratings import TableError
from labelling.agreement.rows import TooManyCells, text_rows
from labelling.agreement.scales import is_blank

SUFFIXES = (".csv", ".tsv", ".txt", ".npy")
MAX_CELLS = 4_000_000
TOO_LARGE = f"It has over {MAX_CELLS:,} cells. Sample the results on a coarser grid."
LONGEST_M = 200
"""Coordinates of no stated unit that span more than this are in millimetres."""
AXIS = re.compile(r"(?:coord|coordinate)?([xyz])(?:coord|coordinate)?(?:m|mm|cm|in|ft)?")
GROUPED = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
UNITS_MM = {"m": 1000, "cm": 10, "um": 1e-3, "\u03bcm": 1e-3, "microns": 1e-3, "in": 25.4}
UNITS_MM |= {"mm": 1, "ft": 304.8}
ONLY_CRACKS = (
    "It has numbers only where the wall is cracked, so the facade's edges are not known. "
    "Export the whole facade, with 0 where there is no crack."
)

Row = tuple[int, list[str]]


class Grid(NamedTuple):
    widths_mm: Floats
    """NaN where there is no wall."""
    size_m: tuple[float, float] | None = None
    """Across the columns and down the rows. Like `up`, it is known only from coordinates."""
    up: Up | None = None


def has_only_cracks(widths_mm: Floats) -> bool:
    """Whether its empty cells are sound wall, rather than openings."""
    return bool(np.isnan(widths_mm).mean() > 0.5 and not (widths_mm < 0.01).any())


def read_grid(path: Path) -> Grid:
    if path.suffix.lower() == ".npy":
        return Grid(_array(path))
    try:
        lines = text_rows(path, most_cells=MAX_CELLS)
        rows = [(n, cells[cells[0] == "#" :]) for n, cells in lines if any(cells)]
    except TooManyCells as error:
        raise UnreadableFile(TOO_LARGE) from error
    except TableError as error:
        raise UnreadableFile(str(error).replace(" or as .xlsx", "")) from error
    for number, (_, cells) in enumerate(rows[:30]):
        if len(axes := [n for n, cell in enumerate(cells) if _axis(cell)]) >= 2 < len(cells):
            below = rows[number + 1 :]
            return _from_points(cells, _units_mm(cells, below), axes, _body(below))
    return _from_cells(_body(rows))


def _array(path: Path) -> Floats:
    try:
        array = np.lib.format.open_memmap(path, "r")
    except (ValueError, OSError, TypeError, OverflowError, SyntaxError, TokenError) as error:
        raise UnreadableFile("It is not a whole NumPy array. Save it with numpy.save.") from error
    if array.size > MAX_CELLS:
        raise UnreadableFile(TOO_LARGE)
    if array.dtype.kind not in "fiu":
        raise UnreadableFile("It does not hold numbers. Save the widths in mm as floats.")
    return np.array(array.squeeze(), float)


def _axis(heading: str) -> str:
    return found[1] if (found := AXIS.fullmatch(key(heading))) else ""


def _value(cell: str) -> float:
    """NaN for an empty cell, and infinite for text."""
    try:
        return float(cell.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return np.nan if is_blank(cell) else np.inf


def _numbers(rows: list[Row], columns: range | list[int]) -> Floats:
    values = np.array([[_value(cells[column]) for column in columns] for _, cells in rows])
    for row, column in np.argwhere(np.isinf(values))[:1]:
        line, cells = rows[row]
        raise UnreadableFile(
            f"Line {line} has {cells[columns[column]][:30]!r} among its numbers. "
            "Correct that cell, or empty it."
        )
    return values


def _require_ungrouped(coordinates: list[str]) -> None:
    """Among 0 and 500, a 1,000 is a thousand, and would be read as one."""
    marked = [text for text in coordinates if re.search(r"[.,]", text)]
    hundreds = any(re.fullmatch(r"-?[1-9]\d\d", text) for text in coordinates)
    if hundreds and marked and all(map(GROUPED.fullmatch, marked)):
        raise UnreadableFile(
            f"It has the coordinate {marked[0]!r}. Export it without thousands separators."
        )


def _even(rows: list[Row]) -> int:
    """The number of cells in every row."""
    if len(rows) < 3:
        raise UnreadableFile(
            "It is not a grid of crack widths. Give a number in mm for each cell of the facade."
        )
    usual = Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
    if odd := [line for line, cells in rows if len(cells) < usual or any(cells[usual:])]:
        raise UnreadableFile(
            f"Line {odd[0]} does not have {usual} cells as the others do. Export the grid again; "
            "with decimal commas, put semicolons between the cells."
        )
    return usual


def _is_title(cells: list[str]) -> bool:
    """A row of words, rather than one of numbers with a label or a slip among them."""
    values = np.array([_value(cell) for cell in cells[:200]])
    return bool(np.isinf(values).any() and np.isfinite(values).sum() <= np.isinf(values).sum())


def _body(rows: list[Row]) -> list[Row]:
    """Without the titles, units and notes above and below it."""
    start, end = (
        next((n for n, (_, cells) in enumerate(order) if not _is_title(cells)), len(rows))
        for order in (rows, rows[::-1])
    )
    return rows[start : len(rows) - end]


def _is_scale(values: Floats) -> bool:
    """Evenly spaced, as an index or a coordinate is."""
    steps = np.diff(values)
    return len(steps) > 1 and bool(steps[0]) and np.allclose(steps, steps.mean(), rtol=0.1, atol=0)


def _from_cells(rows: list[Row]) -> Grid:
    count, top = _even(rows), rows[0][1]
    _require_ungrouped(top[1:])
    _require_ungrouped([cells[0] for _, cells in rows[1:]])
    if _is_scale(np.array([_value(cell) for cell in top[1:]]).clip(max=1e9)):
        top[0] = top[0] if np.isfinite(_value(top[0])) else ""  # Such as "y/x", in the corner.
    values = _numbers(rows, range(count))
    is_labelled = _is_scale(values[0, 1:]) and _is_scale(values[1:, 0])
    if count > 1 and not is_labelled and has_only_cracks(values[1:, 1:]):
        raise UnreadableFile(ONLY_CRACKS)
    values = values[:, ~np.isnan(values).all(axis=0)]
    if min(values.shape) < 3:
        return Grid(values)
    xs, ys = values[0, 1:], values[1:, 0]
    if not (_is_scale(xs) and _is_scale(ys)):  # A crack along one edge may taper evenly too.
        return Grid(values[int(_counts(values[0])) :, int(_counts(values[:, 0])) :])
    if _counts(xs) and _counts(ys):
        return Grid(values[1:, 1:])
    size_m = _in_metres([np.ptp(s) * len(s) / (len(s) - 1) for s in (xs, ys)])
    return Grid(values[1:, 1:][:, np.argsort(xs)], size_m, "top" if ys[0] > ys[-1] else "bottom")


def _counts(values: Floats) -> bool:
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def _in_metres(size: Floats | list[float]) -> tuple[float, float]:
    width, height = np.divide(size, 1000 if max(size) > LONGEST_M else 1).tolist()
    return width, height


def _from_points(
    header: list[str], units_mm: list[float | None], axes: list[int], rows: list[Row]
) -> Grid:
    """One row a node or an element."""
    others = [n for n, name in enumerate(header) if name and n not in axes]
    named = [n for n in others if any(word in key(header[n]) for word in ("width", "ecw"))]
    if len(named or others) != 1:
        raise UnreadableFile('Name one column "width_mm", beside the columns "x" and "y".')
    if _even(rows) < len(header):
        raise UnreadableFile("Its rows are shorter than its header. Export it again.")
    axes = sorted(axes, key=lambda n: _axis(header[n]))
    for axis in axes:
        _require_ungrouped([cells[axis] for _, cells in rows])
    values = _numbers(rows, [*axes, *(named or others)])
    values[:, -1] *= units_mm[(named or others)[0]] or 1
    if has_only_cracks(values[:, -1]):
        values[:, -1] = np.nan_to_num(values[:, -1])
    values = values[np.isfinite(values).all(axis=1)]
    spans = np.ptp(values[:, :-1], axis=0) if len(values) else np.zeros(2)
    plane = np.sort(np.argsort(spans)[-2:])  # Of three axes, the wall is thinnest along one.
    if not ((spans[plane] > 1e-9) & (spans[plane] < 1e12)).all():
        raise UnreadableFile("Its widths do not cover an area. Export those of the whole facade.")
    points = values[:, plane] - values[:, plane].min(axis=0)
    widths, size = on_a_grid(points, values[:, -1])
    if has_only_cracks(widths):
        raise UnreadableFile(ONLY_CRACKS)
    if unit_mm := units_mm[axes[0]]:
        return Grid(widths[::-1], (size[0] * unit_mm / 1000, size[1] * unit_mm / 1000), "top")
    return Grid(widths[::-1], _in_metres(size), "top")


def _units_mm(header: list[str], below: list[Row]) -> list[float | None]:
    """Of each column, from a heading such as "Crack width [m]" or from a row of units under it."""
    under = dict(enumerate(below[0][1] if below else ()))
    endings = (re.split(r"[\W_]+", heading.casefold().strip(" )]"))[-1] for heading in header)
    return [
        UNITS_MM.get(ending) or UNITS_MM.get(key(under.get(column, "")))
        for column, ending in enumerate(endings)
    ]
