"""CSV files that are streamed, and are safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import chain, islice

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

CHUNK = 2000
Row = Sequence[object]


def as_text(text: str | None) -> str:
    """A spreadsheet would run a cell that begins like a formula, so it gets an apostrophe."""
    return "'" + text if text and text.lstrip().startswith(tuple("=+-@")) else text or ""


def csv_chunks(header: Row, rows: Iterable[Row]) -> Iterator[bytes]:
    lines = chain([header], rows)
    while batch := list(islice(lines, CHUNK)):
        text = StringIO()
        csv.writer(text).writerows(batch)
        yield text.getvalue().encode()


def download(chunks: Iterator[bytes], name: str) -> StreamingHttpResponse:
    kind = "text/csv; charset=utf-8" if name.endswith(".csv") else "application/zip"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(chunks, kind, headers=headers)
