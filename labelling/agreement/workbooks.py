"""The rows of an Excel workbook's one table."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from labelling import zips
from labelling.agreement.ratings import TableError

DAMAGED = "It is not a whole Excel workbook. Save it again as .xlsx or CSV."
TOO_LARGE = "The workbook is too large. Save the table as CSV."
STREAMED = ("xl/worksheets/sheet", "xl/sharedStrings", "xl/calcChain", "xl/pivotCache/")
MOST_HELD_TAGS = 1_000_000
"""In any other part, of which openpyxl may make a whole tree."""
LAST_LINE = 2**20
SMALL_BYTES, MOST_PACKING = 4 * 2**20, 50
"""Sheets pack about tenfold. openpyxl holds all texts, and a whole row, however long."""


def workbook_rows(path: Path, *, most_bytes: int, preamble: int) -> Iterator[tuple[int, list[str]]]:
    """A sheet holds a table if one of its first `preamble` rows has several cells."""
    from openpyxl import load_workbook  # Slow to import, and most tables are text.

    try:
        _check_parts(path, most_bytes)
        with path.open("rb") as file:
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in sheets:
                sheet.reset_dimensions()  # Some programs record them wrongly.
            sheets = [s for s in sheets if any(_is_wide(islice(s.values, preamble)))]
            if len(sheets) > 1:
                names = ", ".join(sheet.title for sheet in sheets)
                raise TableError(f"It has several tables ({names}). Save the right one as CSV.")
            for line, values in enumerate(sheets[0].values if sheets else (), 1):
                if line > LAST_LINE:  # openpyxl makes up every row above one with a high number.
                    raise TableError(DAMAGED)
                yield line, ["" if v is None else normalize("NFC", str(v).strip()) for v in values]
    except TableError, MemoryError, FileNotFoundError:
        raise
    except Exception as error:  # openpyxl has no exception of its own for a damaged part.
        raise TableError(DAMAGED) from error


def _check_parts(path: Path, most_bytes: int) -> None:
    """Before openpyxl reads them. No spreadsheet declares entities, which can multiply a text."""
    with zips.open_zip(path) as archive:
        room = min(most_bytes, SMALL_BYTES + MOST_PACKING * path.stat().st_size)
        if sum(part.file_size for part in archive.infolist()) > room:
            raise TableError(TOO_LARGE)
        for part in archive.infolist():
            tags, text = 0, b""
            for piece in zips.pieces_of(archive, part):
                text = text[-8:] + piece.replace(b"\0", b"")  # It may be in UTF-16.
                if b"<!ENTITY" in text:
                    raise TableError(DAMAGED)
                tags += piece.count(b"<")
                if tags > MOST_HELD_TAGS and not part.filename.startswith(STREAMED):
                    raise TableError(TOO_LARGE)


def _is_wide(rows: Iterable[tuple[object, ...]]) -> Iterator[bool]:
    return (sum(value is not None for value in row) > 1 for row in rows)
