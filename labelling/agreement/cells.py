"""From a table's rows to a header and columns of text."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from statistics import median, multimode

import pandas as pd

from labelling.agreement import headings
from labelling.agreement.ratings import TableError
from labelling.agreement.rows import MAX_BYTES, MAX_CELLS, PREAMBLE_ROWS, Row, TooManyCells, rows_of
from labelling.agreement.scales import is_rating, number

TELLING = {*headings.RATER, *headings.ITEM, *headings.VALUE}


def key(name: str) -> str:
    """A column's name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold()


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    cells: pd.DataFrame
    """Text, with columns numbered from 0 and rows indexed by their line in the file."""
    notes: list[str]

    def find(self, *keys: str) -> int | None:
        """The column with the first of these names that any has."""
        present = [key(name) for name in self.header]
        return next((present.index(wanted) for wanted in keys if wanted in present), None)


def read_sheet(
    path: Path, *, headed_by: Collection[str] = (), most_cells: int = MAX_CELLS
) -> Sheet:
    """The header is the first row that has one of these keys, or else the one most like it."""
    if path.stat().st_size > MAX_BYTES:
        raise TableError(f"It is larger than {MAX_BYTES // 2**20} MB. Split it by question.")
    rows = [
        (line, cells)
        for line, cells in rows_of(path, most_cells=most_cells)
        if any(cells) and not cells[0].startswith("```")
    ]
    if not rows:
        raise TableError("It is empty. Export it again.")
    above = [cells for _, cells in rows[:PREAMBLE_ROWS]]
    named = [
        n
        for n, row in enumerate(above)
        if sum(map(bool, row)) > 1 and {*map(key, row)} & {*headed_by}
    ]
    start = named[0] if named else _header_row(above)
    if len(rows[start][1]) * len(rows) > 5 * most_cells:  # Short rows are about to be filled up.
        raise TooManyCells(most_cells)
    return _sheet(rows, start)


def _sheet(rows: list[Row], start: int) -> Sheet:
    header = rows[start][1]
    body = [
        (line, cells)
        for line, cells in rows[start + 1 :]
        if cells != header or is_rating(cells[-1])
    ]
    notes = [f"The table's header is on line {rows[start][0]}."] if start else []
    if not body:
        raise TableError("It has a header, but nothing under it. Export it again.")
    if all(len(cells) == len(header) + 1 for _, cells in body) and any(c[-1] for _, c in body):
        header = ["", *header]  # R's write.table gives its row names no heading.
    if overfull := [(line, f"has {len(c)} cells") for line, c in body if any(c[len(header) :])]:
        remedy = f"The header has {len(header)}. Put quotes around values that hold the separator."
        raise TableError.on_lines(overfull, remedy)
    columns = zip_longest(header, *(cells for _, cells in body), fillvalue="")
    filled = [column for column in islice(columns, len(header)) if any(column)]
    cells_by_column = {index: column[1:] for index, column in enumerate(filled)}
    frame = pd.DataFrame(cells_by_column, index=[line for line, _ in body], dtype=object)
    return Sheet([column[0] for column in filled], frame, notes)


def _header_row(rows: list[list[str]]) -> int:
    """The row with the most different names. Titles, export details and ratings have fewer."""
    filled = [sum(map(bool, cells)) for cells in rows]
    if max(filled) < 2:
        raise TableError("It has only one column. Separate the columns by commas or semicolons.")
    width = max(multimode(len(cells) for cells in rows))
    in_words = [row for row, cells in enumerate(rows) if all(number(c) is None for c in cells)]
    above_numbers = in_words[-1] if in_words and in_words[-1] < len(rows) - 1 else None

    def merit(row: int) -> tuple[int, int, bool]:
        names = {cell for cell in rows[row] if not is_rating(cell)}
        count = min(len(names) + (bool(names) and not rows[row][0]), width)
        return count, len(TELLING.intersection(map(key, names))), row == above_numbers

    least = max(2, median(filled) / 2)
    return max((row for row, count in enumerate(filled) if count >= least), key=merit)
