"""From a CSV, TSV or Excel file to rows of text, each with its line."""

import csv
from collections import Counter, deque
from collections.abc import Iterator
from functools import partial
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import TextIO
from unicodedata import normalize

from labelling.agreement.ratings import TableError
from labelling.agreement.workbooks import workbook_rows

MAX_BYTES, MAX_CELLS = 500 * 2**20, 20_000_000
LONGEST_ROW = 2**23
"""In characters. A Zooniverse row holds all that was drawn on a subject."""
SEPARATORS = ",;\t|"
PREAMBLE_ROWS = 30
NOT_TEXT = 'It is not UTF-8 text. Save it as "CSV UTF-8" or as .xlsx.'

Row = tuple[int, list[str]]


class TooManyCells(TableError):
    def __init__(self, most_cells: int) -> None:
        super().__init__(f"It has over {most_cells:,} cells. Split it into smaller tables.")


def rows_of(path: Path, *, most_cells: int = MAX_CELLS) -> Iterator[Row]:
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        return text_rows(path, most_cells=most_cells)
    return _counted(workbook_rows(path, most_bytes=MAX_BYTES, preamble=PREAMBLE_ROWS), most_cells)


def text_rows(path: Path, *, most_cells: int = MAX_CELLS) -> Iterator[Row]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            separator = _separator(file.read(200_000))
            if path.stat().st_size > most_cells:  # Count them, before the caller keeps any.
                deque(_counted(_records(file, separator), most_cells), maxlen=0)
            for line, cells in _records(file, separator):
                yield line, [cell.strip() for cell in cells]
    except UnicodeError as error:
        raise TableError(NOT_TEXT) from error


def _counted(rows: Iterator[Row], most_cells: int) -> Iterator[Row]:
    count = 0
    for row in rows:
        if (count := count + (len(row[1]) or 1)) > most_cells:
            raise TooManyCells(most_cells)
        yield row


def _separator(head: str) -> str:
    csv.field_size_limit(LONGEST_ROW)
    reader = partial(csv.reader, skipinitialspace=True)

    def evenness(separator: str) -> tuple[int, bool, int]:
        rows = islice(reader(StringIO(head), delimiter=separator), 2 * PREAMBLE_ROWS)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        # On a tie, commas are decimal commas.
        return max(
            ((n, separator != ",", width) for width, n in widths.items()), default=(0, False, 0)
        )

    separator = max(SEPARATORS, key=evenness)
    return separator if evenness(separator)[0] else " "  # As R's write.table leaves it.


def _records(file: TextIO, separator: str) -> Iterator[Row]:
    line, room = 1, LONGEST_ROW

    def lines() -> Iterator[str]:
        nonlocal room
        while text := file.readline(room + 1):
            if "\0" in text:
                raise TableError(NOT_TEXT)
            if (room := room - len(text)) < 0:
                raise TableError(
                    f"Line {line} runs on for over {LONGEST_ROW:,} characters. "
                    "Look for an unclosed quotation mark in it."
                )
            yield normalize("NFC", text)  # macOS may write an accent apart from its letter.

    file.seek(0)
    rows = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in rows:
            yield line, cells
            line, room = rows.line_num + 1, LONGEST_ROW
    except csv.Error as error:
        raise TableError(
            f"Line {line} has a stray or unclosed quotation mark. Remove it."
        ) from error
