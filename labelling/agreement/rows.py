"""From a CSV, TSV or Excel file to rows of text, each with its line."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from io import StringIO
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from labelling.agreement.ratings import TableError

MAX_BYTES = 500 * 2**20
SEPARATORS = ",;\t|"
PREAMBLE_ROWS = 30

Row = tuple[int, list[str]]


def rows_of(path: Path) -> Iterator[Row]:
    return (_excel_rows if path.suffix.lower() in (".xlsx", ".xlsm") else text_rows)(path)


def _excel_rows(path: Path) -> Iterator[Row]:
    from openpyxl import load_workbook  # Slow to import, and most tables are text.

    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise TableError("The workbook is too large. Save the table as CSV.")
        with path.open("rb") as file:
            book = load_workbook(file, read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in sheets:
                sheet.reset_dimensions()  # Some programs record them wrongly.
            sheets = [s for s in sheets if any(_is_wide(islice(s.values, PREAMBLE_ROWS)))]
            if len(sheets) > 1:
                names = ", ".join(sheet.title for sheet in sheets)
                raise TableError(f"It has several tables ({names}). Save the right one as CSV.")
            for line, values in enumerate(sheets[0].values if sheets else (), 1):
                yield line, ["" if value is None else str(value).strip() for value in values]
    except (BadZipFile, KeyError, SyntaxError) as error:
        raise TableError(
            "It is not a whole Excel workbook. Save it again as .xlsx or CSV."
        ) from error


def _is_wide(rows: Iterable[tuple[object, ...]]) -> Iterator[bool]:
    return (sum(value is not None for value in row) > 1 for row in rows)


def text_rows(path: Path) -> Iterator[Row]:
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
