"""From a CSV, TSV or Excel file to rows of text, each with its line."""

import csv
import re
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
NOT_TEXT = 'It is not UTF-8 text. In Excel, choose Save As, and save it as "CSV UTF-8" or as .xlsx.'
SPACED_DECIMAL = re.compile(r"(?<!\S)[-+]?\d+,\d+(e[-+]?\d+)?(?= )|(?<= )[-+]?\d+,\d+(?!\S)", re.I)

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
    text = SPACED_DECIMAL.sub("0", head)

    def widths(separator: str) -> Counter[int]:
        rows = islice(reader(StringIO(text), delimiter=separator), 2 * PREAMBLE_ROWS)
        return Counter(len(row) for row in rows if len(row) > 1)

    def evenness(separator: str) -> tuple[int, bool, int]:
        # On a tie, commas are decimal commas.
        merits = ((n, separator != ",", width) for width, n in widths(separator).items())
        return max(merits, default=(0, False, 0))

    separator = max(SEPARATORS, key=evenness)
    is_spaced = evenness(" ")[0] > 2 * widths(separator).total()  # As R's write.table leaves it.
    return " " if is_spaced else separator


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
