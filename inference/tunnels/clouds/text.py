"""PTS, XYZ and CSV: any usual separator, a decimal point or comma, and any lines above the data."""

import csv
import re
from collections.abc import Iterator
from io import BufferedReader, FileIO
from itertools import islice, pairwise
from pathlib import Path
from statistics import mode
from typing import NamedTuple

import numpy as np
import pandas as pd

from inference.errors import Unusable
from inference.tunnels.clouds.points import CHUNK, Points, cut_short

DIALECTS = ((";", "."), (";", ","), ("\t", "."), ("\t", ","), ("|", "."), (",", "."))
DIALECTS += ((",", ","), (r"\s+", "."), (r"\s+", ","))  # type: ignore[assignment]
NAMES = ("x|e|east|easting", "y|n|north|northing", "z|h|height|elev|elevation|level")
GROUPED = re.compile(r"-?[1-9]\d{0,2}([\s,.'])\d{3}(\1\d{3})*(?!\1)[.,]\d+")
"""A number with thousands separators, as in 451 241,717."""
LONGEST_LINE, ROWS_AT_ONCE = 2000, 10_000
"""pandas holds a line whole, and fills up each row that it holds to the length of the longest."""


class Layout(NamedTuple):
    skip: int
    separator: str
    decimal: str
    columns: list[int]


class _ShortLines(BufferedReader):
    def __init__(self, path: Path) -> None:
        super().__init__(FileIO(path))
        self.line_start = 0
        """Counted from the start of the next block."""

    def read(self, size: int | None = -1, /) -> bytes:
        block = super().read(size)
        while (reach := self.line_start + LONGEST_LINE + 1) <= len(block):
            span = max(self.line_start, 0), reach
            self.line_start = block.rfind(b"\n", *span) + 1 or block.rfind(b"\r", *span) + 1
            if not self.line_start:
                raise ValueError(f"it has a line of over {LONGEST_LINE:,} characters")
        span = max(self.line_start, 0), len(block)
        ended = max(block.rfind(b"\n", *span), block.rfind(b"\r", *span)) + 1
        self.line_start = (ended or self.line_start) - len(block)
        return block


def read(path: Path) -> Iterator[Points]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = list(islice(iter(lambda: file.readline(5000), ""), 200))
    layout = _layout(head, path)
    found, counted = 0, path.suffix.lower() == ".pts"
    promised = sum(
        int(line)
        for line in head[: layout.skip]
        if counted and re.fullmatch(r"\d{1,18}", line.strip())
    )
    for points in rows_of(path, layout):
        if (missing := np.isnan(points)).any():
            counts = missing[1:].all(axis=0) & counted  # Each scan of a PTS starts with one.
            counts &= (points[0] >= 0) & (points[0] % 1 == 0)
            promised += int(np.nansum(points[0, counts]))
            points = points[:, ~counts]
            if (partial := missing[:, ~counts].sum(axis=0) % 3 > 0).any():
                raise Unusable(
                    f"{path} has a point that lacks a coordinate, after "
                    f"{found + partial.argmax():,} others. It may be cut short: copy or export it "
                    "again."
                )
        found += points.shape[1]
        yield points
    if found < promised:
        raise cut_short(path, found, promised)


def rows_of(path: Path, layout: Layout, *, most: int | None = None) -> Iterator[Points]:
    try:
        with (
            _ShortLines(path) as file,
            pd.read_csv(
                file,
                sep=layout.separator,
                decimal=layout.decimal,
                skiprows=layout.skip,
                nrows=most,
                header=None,
                usecols=layout.columns,
                dtype=np.float64,
                skipinitialspace=True,
                encoding_errors="replace",
                chunksize=ROWS_AT_ONCE,
            ) as chunks,
        ):
            order = np.searchsorted(sorted(layout.columns), layout.columns)
            tables = (chunk.to_numpy().T[order] for chunk in chunks)
            while parts := list(islice(tables, CHUNK // ROWS_AT_ONCE)):
                yield np.ascontiguousarray(np.concatenate(parts, axis=1))
    except ValueError as error:
        raise Unusable(f"{path} has a row that is not a point ({error}). Take it out.") from error


def _layout(head: list[str], path: Path) -> Layout:
    """The reading under which most of the first lines are points."""
    readings, last = [], next(filter(str.strip, reversed(head)), "")
    for separator, decimal in DIALECTS:
        rows = [_cells(line, separator) for line in head]
        cells = _cells(last, separator)
        if len(cells) >= 3 and any(map(GROUPED.fullmatch, cells)):
            raise Unusable(f"{path} has thousands separators. Export it without them, or as LAS.")
        number = re.compile(
            rf"[-+]?(\d++[{decimal}]?\d*+|[{decimal}]\d+)(e[-+]?\d+)?", re.IGNORECASE
        )
        numeric = [[n for n, cell in enumerate(row) if number.fullmatch(cell)] for row in rows]
        data = [line for line, columns in enumerate(numeric) if len(columns) >= 3]
        readings.append((data, rows, numeric, separator, decimal))
    data, rows, numeric, separator, decimal = max(readings, key=lambda reading: len(reading[0]))
    if not data:
        raise Unusable(
            f"{path} has no rows of x, y and z. Export the points as LAS, or as text in "
            'UTF-8. Excel calls that "CSV UTF-8".'
        )
    usual = mode(tuple(numeric[line][:3]) for line in data)  # A title may hold numbers too.
    data = [line for line in data if tuple(numeric[line][:3]) == usual]
    points = [[rows[line][column] for column in numeric[line]] for line in data]
    if separator == "," and _are_split(points):
        raise Unusable(
            f"{path} has commas both between its numbers and before their decimals. "
            "Export it with semicolons or with decimal points."
        )
    numbered, spaced = _are_numbered(points), separator == r"\s+"
    for line in reversed(range(data[0])):
        words = _words(rows[line], spaced=spaced)
        if columns := _named(words):
            surplus = len(words) - len(rows[data[0]])
            begins_with_x = spaced and not numbered and usual[0] == 0
            if rows[line][0] in ("#", "//") and (surplus > 0 or begins_with_x):
                columns, surplus = [n - 1 for n in columns], surplus - 1  # It marks a comment.
            elif numbered and usual[0] in columns and surplus < 0:
                columns = [n + 1 for n in columns]  # R gives its row numbers no heading.
            if spaced and surplus > 0 and max(columns) > 2:
                raise Unusable(
                    f"{path} has more headings than columns. Take the spaces out of its headings."
                )
            # Rows between, of units or a count, are skipped, but not a point with a fault.
            start = next(n for n in range(line + 1, data[0] + 1) if len(numeric[n]) > 1)
            return Layout(start, separator, decimal, columns)
    return Layout(data[0], separator, decimal, numeric[data[0]][numbered:][:3])


def _are_split(points: list[list[str]]) -> bool:
    """As in 12,075,3,500,8,250, where some decimals begin with 0, as no whole number does."""
    whole = all(len(p) > 5 and (p[1] + p[3] + p[5]).isdecimal() for p in points)
    return whole and any(len(cell) > 1 and cell[0] == "0" for p in points for cell in p[1:6:2])


def _are_numbered(points: list[list[str]]) -> bool:
    """Whether each has a number of its own first: a running one, or a whole one before decimals."""
    first = [point[0] for point in points]
    if len(points[0]) < 4 or len(points) < 2 or not all(map(str.isdecimal, first)):
        return False
    running = all(float(b) == float(a) + 1 for a, b in pairwise(first))
    measured = all(any(re.search("[.,]", p[n]) for p in points if p[n:]) for n in (1, 2, 3))
    return running or (measured and len(set(first)) == len(first))


def _cells(line: str, separator: str) -> list[str]:
    if separator == r"\s+":
        return [cell.strip('"') for cell in line.split()]
    return [
        c.strip() for c in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    ]


def _words(heading: list[str], *, spaced: bool) -> list[str]:
    """The first of each cell. Between spaces, the "(m)" of "X (m)" heads no column."""
    cells = [cell for cell in heading if not (spaced and cell.startswith(("(", "[")))]
    return [re.split(r"[\W_]+", cell.lstrip("/# ").lower())[0] for cell in cells]


def _named(words: list[str]) -> list[int] | None:
    found = [[n for n, word in enumerate(words) if re.fullmatch(names, word)] for names in NAMES]
    return [columns[0] for columns in found] if all(found) else None
