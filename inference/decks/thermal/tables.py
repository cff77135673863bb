"""Temperature CSV: a grid of numbers, among whatever titles and labels came with it."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from inference.decks.thermal.units import Units, mentioned_in
from inference.errors import Unusable
from inference.segmentation.rasters import Floats

SEPARATORS = ";\t|, "
NARROWEST_PX, LONGEST_CELL = 8, 100
MOST_CELLS, MOST_LINES, LONGEST_LINE = 100_000_000, 200_000, 2**21
NUMBER = re.compile(r"([-+]?[\d.]+(?:e[-+]?\d+)?)\s*(?:[\u00b0\u00ba\ufffd]?\s*[CFK]?)", re.I)
NO_READING = re.compile(r"|-+|#?n/?a|nan|null|none|[<>].*\d.*", re.I)
"""FLIR's software marks a pixel beyond the camera's range with < or >."""
FRAME = re.compile(r"frame\W*\d+", re.I)
FILE_NAME = re.compile(r"\\|\.(jpe?g|seq|csq|tiff?)\b", re.I)


class Row(NamedTuple):
    line: int
    cells: list[str]
    values: Floats
    """NaN for a cell without a reading, and infinite for one of text."""


def read_table(path: Path, name: str) -> tuple[Floats, list[Units]]:
    """The grid, with NaN for no data, and the units that the file mentions."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        _require_small(file, name)
        head = [line[:400] for line in islice(file, 200)]
        file.seek(0)
        try:
            separator = max(SEPARATORS, key=lambda separator: _numbers_in(head, separator))
            grid, words = _grid(_rows(file, separator), name)
        except csv.Error as error:
            raise _no_grid(name) from error
    # In "21,375,21,402" every other cell is the decimals of the one before.
    whole, decimals = (np.abs(np.diff(grid[:, first::2], axis=0)).mean() for first in (0, 1))
    if separator == "," and not (grid % 1).any() and decimals > 20 * whole + 2:
        raise Unusable(
            f"{name} has commas both between its cells and before their decimals. "
            "Export it with semicolons or with decimal points."
        )
    return grid, mentioned_in("\n".join(words))


def _require_small(file: TextIO, name: str) -> None:
    """By a quick count, before any of it is kept."""
    cells = 0
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), "")):
        cells += max(map(line.count, SEPARATORS))
        if cells > MOST_CELLS or number == MOST_LINES or len(line) == LONGEST_LINE:
            raise Unusable(
                f"{name} is too large for a table of temperatures, which may have "
                f"{MOST_CELLS:,} cells. Export it as GeoTIFF."
            )
    file.seek(0)


def _grid(rows: Iterable[Row], name: str) -> tuple[Floats, list[str]]:
    """And the text around it."""
    grid: list[Floats] = []
    words: list[str] = []
    lines: list[int] = []
    labels: dict[int, str] = {}  # Such as "Frame 1", in a column of their own.
    filled_from, filled_to, ended_on = np.inf, 0, 0
    for line, cells, values in rows:
        text = np.isinf(values)
        if not any(cells) or (not grid and _numbers_columns(values)):
            continue
        wordy = len(cells) < NARROWEST_PX or text[1:].sum() >= sum(map(bool, cells[1:])) / 4
        if wordy and (text.any() or not grid):
            words.append(" ".join(cell for cell in cells if not FILE_NAME.search(cell))[:2000])
            ended_on = ended_on or (line if grid else 0)
            continue
        if ended_on or (grid and FRAME.match(cells[0])):
            raise Unusable(
                f"{name} has a break in its grid on line {ended_on or line}. "
                "Export one frame to a file, with no text between its rows."
            )
        if text[1:].any():
            raise _stray(name, cells[1 + text[1:].argmax()], line)
        if text[0]:
            labels[line] = cells[0]
        if not grid:
            words += cells[:2]
        filled = [column for column, cell in enumerate(cells) if cell and not text[column]]
        filled_from, filled_to = min(filled_from, filled[0]), max(filled_to, filled[-1] + 1)
        grid.append(np.where(text, np.nan, values))
        lines.append(line)
    if len(grid) < NARROWEST_PX or filled_to - filled_from < NARROWEST_PX:
        raise _no_grid(name)
    if labels and filled_from == 0:
        raise _stray(name, labels[min(labels)], min(labels))
    lengths = np.array([len(row) for row in grid]).clip(max=filled_to)
    if (uneven := lengths != np.bincount(lengths).argmax()).any():
        raise Unusable(
            f"{name} has a row of another length than the rest, on line {lines[uneven.argmax()]}. "
            "It may be cut short: export it again."
        )
    table = np.stack([row[int(filled_from) : filled_to] for row in grid])
    return table[:, int(_counts_up(table[:, 0])) :], words


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):  # One by one, or quotes could join them all.
        text = line.strip() if separator == " " else line
        row = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
        cells = [cell.strip().replace(",", ".") for cell in row]
        try:
            values = np.array(cells, np.float32)
            values[np.isinf(values)] = np.nan
        except ValueError:
            values = np.array([_value(cell) for cell in cells], np.float32)
        yield Row(number, cells, values)


def _value(cell: str) -> float:
    if len(cell) > LONGEST_CELL:
        return np.inf
    found = NUMBER.fullmatch(cell.replace("\u2212", "-"))
    try:
        return float(found[1] if found else cell)
    except ValueError:
        return np.nan if NO_READING.fullmatch(cell) else np.inf


def _numbers_in(lines: list[str], separator: str) -> int:
    rows = (row for line in lines for row in _rows([line], separator))
    return sum(bool(cell) for row in rows for cell in np.compress(~np.isinf(row.values), row.cells))


def _numbers_columns(values: Floats) -> bool:
    return _counts_up(values[np.isfinite(values)])


def _counts_up(values: Floats) -> bool:
    return len(values) >= NARROWEST_PX and values[0] in (0, 1) and all(np.diff(values) == 1)


def _stray(name: str, cell: str, line: int) -> Unusable:
    return Unusable(
        f"{name} has {cell[:30]!r} among its temperatures, on line {line}. "
        "Correct that cell, or empty it."
    )


def _no_grid(name: str) -> Unusable:
    return Unusable(
        f"{name} is neither a thermal image nor a grid of temperatures. Export it as GeoTIFF, as "
        'FLIR radiometric JPEG, or as "CSV UTF-8" with a cell for each pixel.'
    )
