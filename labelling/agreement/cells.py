"""From a CSV, TSV or Excel file to a header and rows of text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from io import StringIO
from itertools import islice, zip_longest
from pathlib import Path
from statistics import median, multimode
from zipfile import BadZipFile, ZipFile

import pandas as pd

from labelling.agreement.ratings import TableError
from labelling.agreement.scales import is_rating, number

MAX_BYTES = 500 * 2**20
MAX_CELLS = 20_000_000
SEPARATORS = ",;\t|"
PREAMBLE_ROWS = 30

Row = tuple[int, list[str]]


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


def read_sheet(path: Path) -> Sheet:
    if path.stat().st_size > MAX_BYTES:
        raise TableError(f"It is larger than {MAX_BYTES // 2**20} MB. Split it by question.")
    source = _excel_rows if path.suffix.lower() in (".xlsx", ".xlsm") else _text_rows
    rows, size = [], 0
    for line, cells in source(path):
        size += len(cells)
        if size > MAX_CELLS:
            raise TableError(f"It has over {MAX_CELLS:,} cells. Split it by question.")
        if any(cells) and not cells[0].startswith("```"):
            rows.append((line, cells))
    if not rows:
        raise TableError("It is empty. Export the ratings again.")
    return _sheet(rows)


def _excel_rows(path: Path) -> Iterator[Row]:
    from openpyxl import load_workbook  # Slow to import, and most tables are text.

    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise TableError("The workbook is too large. Save the ratings as CSV.")
        with path.open("rb") as file:
            book = load_workbook(file, read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in sheets:
                sheet.reset_dimensions()  # Some programs record them wrongly.
            sheets = [s for s in sheets if any(_is_wide(islice(s.values, PREAMBLE_ROWS)))]
            if len(sheets) > 1:
                names = ", ".join(sheet.title for sheet in sheets)
                raise TableError(
                    f"It has several tables ({names}). Save the ratings' sheet as CSV."
                )
            for line, values in enumerate(sheets[0].values if sheets else (), 1):
                yield line, ["" if value is None else str(value).strip() for value in values]
    except (BadZipFile, KeyError, SyntaxError) as error:
        raise TableError(
            "It is not a whole Excel workbook. Save it again as .xlsx or CSV."
        ) from error


def _is_wide(rows: Iterable[tuple[object, ...]]) -> Iterator[bool]:
    return (sum(value is not None for value in row) > 1 for row in rows)


def _text_rows(path: Path) -> Iterator[Row]:
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeError as error:
        raise TableError('It is not UTF-8 text. Save it as "CSV UTF-8" or as .xlsx.') from error
    csv.field_size_limit(MAX_BYTES)
    reader = partial(csv.reader, skipinitialspace=True)

    def evenness(separator: str) -> tuple[int, bool, int]:
        rows = islice(reader(StringIO(text[:200_000]), delimiter=separator), 2 * PREAMBLE_ROWS)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        # On a tie, commas are decimal commas.
        return max(
            ((n, separator != ",", width) for width, n in widths.items()), default=(0, False, 0)
        )

    separator = max(SEPARATORS, key=evenness)
    separator = separator if evenness(separator)[0] else " "  # As R's write.table leaves it.
    rows, line = reader(StringIO(text), delimiter=separator, strict=True), 1
    try:
        for cells in rows:
            yield line, [cell.strip() for cell in cells]
            line = rows.line_num + 1
    except csv.Error as error:
        raise TableError(
            f"Line {line} has a stray or unclosed quotation mark. Remove it."
        ) from error


def _sheet(rows: list[Row]) -> Sheet:
    start = _header_row([cells for _, cells in rows[:PREAMBLE_ROWS]])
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
    filled = [column for column in columns if any(column)]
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

    def merit(row: int) -> tuple[int, bool]:
        names = {cell for cell in rows[row] if not is_rating(cell)}
        return min(len(names) + (bool(names) and not rows[row][0]), width), row == above_numbers

    least = max(2, median(filled) / 2)
    return max((row for row, count in enumerate(filled) if count >= least), key=merit)
