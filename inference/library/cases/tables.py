"""A zip of cases: a table with one row for each elevation, and the files that it names."""

import re
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePosixPath

from fissura.errors import Refused
from inference.facades.orientation import DEGREES, Up
from inference.facades.reading import NOT_IMAGES
from inference.library.models import Origin
from inference.library.queries import WIDTHS_MM
from labelling.agreement.cells import key
from labelling.agreement.ratings import TableError
from labelling.agreement.rows import PREAMBLE_ROWS, rows_of
from labelling.agreement.scales import is_blank, number
from labelling.archives import Archive, quoted, spelling
from labelling.zips import is_litter

MOST_ROWS, MOST_CELLS = 2000, 4_000_000
HEADINGS = {
    "title": ("case", "title", "casename", "casetitle"),
    "file": ("file", "filename", "pattern", "drawing", "sketch"),
    "cause": ("cause",),
    "confirmed": ("confirmed", "confirmedonsite"),
    "evidence": ("evidence",),
    "building": ("building", "kindofbuilding", "buildingtype"),
    "notes": ("notes", "note"),
    "elevation": ("elevation",),
    "width_mm": ("widthmm", "widestmm", "widestcrackmm", "crackwidthmm"),
    "inside": ("inside", "seenfrominside"),
    "up": ("up", "wayup"),
    "photos": ("photos", "photo", "closeups"),
}
LABELS = {name: label for label, names in HEADINGS.items() for name in names}
REQUIRED = ("title", "file", "cause")
YES, NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0")
NO_TABLE = 'The zip needs one table, as CSV or .xlsx, with the columns "case", "file" and "cause".'

Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Row:
    line: int
    case: dict[str, str]
    """The fields of the case's form that this row fills in."""
    elevation: str
    file: str
    width_mm: float | None
    inside: bool
    up: Up | None
    photos: list[str]


@dataclass
class Table:
    name: str
    unread: list[str]
    """The headings of columns that mean nothing here."""
    rows: list[Row] = field(default_factory=list)
    faults: list[tuple[int, str]] = field(default_factory=list)


class CaseArchive(Archive):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        for name in self.zip.namelist():
            if name.lower().endswith(NOT_IMAGES) and not is_litter(name):
                parts = spelling(name).split("/")
                for start in range(len(parts)):
                    self._known_as["/".join(parts[start:])].add(name)

    def unpack(self, name: str, folder: Path) -> Path:
        path = folder / f"unpacked{PurePosixPath(name).suffix.lower()}"
        path.write_bytes(self.read(name))
        return path

    def table(self, folder: Path) -> Table:
        name, ((_, header), *body) = self._sheet(folder)
        if not 0 < len(body) <= MOST_ROWS:
            raise Refused(f"{name} needs from 1 to {MOST_ROWS:,} rows under its header.")
        labels = [LABELS.get(key(heading), "") for heading in header]
        if twice := [h for n, h in enumerate(header) if labels[n] and labels.index(labels[n]) < n]:
            raise Refused(f'{name} has "{twice[0]}" and a column that means the same. Keep one.')
        table = Table(name, [h for h in header if h and key(h) not in LABELS])
        for line, cells in body:
            filled = {k: t for k, t in zip(labels, cells, strict=False) if not is_blank(t)}
            texts = dict.fromkeys(HEADINGS, "") | filled
            try:
                if any(cells[len(header) :]):
                    raise ValueError("has more cells than the header; put quotes around its text")
                if cells != header:
                    table.rows.append(self._row(line, texts))
            except ValueError as error:
                table.faults.append((line, str(error)))
        return table

    def _sheet(self, folder: Path) -> tuple[str, list[Line]]:
        """Grids are tables too, so the table of cases is known by its columns."""
        found, unreadable = [], ""
        named = [name for name in self.tables if key(PurePosixPath(name).stem) == "cases"]
        for name in named or self.tables:
            try:
                if lines := _from_header(self.unpack(name, folder)):
                    found.append((name, lines))
            except TableError as error:
                unreadable = f" {name}: {error}"
        if len(found) != 1:
            raise Refused(f"{NO_TABLE} It has {len(found) or 'none'}.{unreadable}")
        return found[0]

    def _row(self, line: int, texts: dict[str, str]) -> Row:
        if empty := [label for label in ("title", "file") if not texts[label]]:
            raise ValueError(f"names no {HEADINGS[empty[0]][0]}")
        case = {
            k: texts[k] for k in ("title", "cause", "evidence", "building", "notes") if texts[k]
        }
        if texts["confirmed"]:
            case["cause_origin"] = Origin.CONFIRMED if _yes(texts["confirmed"]) else Origin.ASSUMED
        file = self._member(texts["file"])
        photos = [name for name in re.split(r"[;|\n]", texts["photos"]) if name.strip()]
        return Row(
            line=line,
            case=case,
            elevation=(texts["elevation"] or PurePosixPath(file).stem)[:140],
            file=file,
            width_mm=_width_mm(texts["width_mm"]) if texts["width_mm"] else None,
            inside=bool(texts["inside"]) and _yes(texts["inside"]),
            up=_side(texts["up"]) if texts["up"] else None,
            photos=[self._member(name) for name in photos],
        )

    def _member(self, name: str) -> str:
        if not (found := self.find(name)):
            raise ValueError(f"names {quoted(name)}, but the zip has no one file of that name")
        return found


def _from_header(path: Path) -> list[Line]:
    """The rows from the one that names the required columns, if one of the first few does."""
    rows = rows_of(path, most_cells=MOST_CELLS)
    lines = list(islice((row for row in rows if any(row[1])), 2 * MOST_ROWS))
    for start, (_, cells) in enumerate(lines[:PREAMBLE_ROWS]):
        if {LABELS.get(key(cell)) for cell in cells}.issuperset(REQUIRED):
            return lines[start:]
    return []


def _yes(text: str) -> bool:
    if key(text) not in YES + NO:
        raise ValueError(f"has {text!r} where yes or no is needed")
    return key(text) in YES


def _side(text: str) -> Up:
    for side in DEGREES:
        if key(text) == side:
            return side
    raise ValueError(f'has {text!r} under "up", which takes top, bottom, left or right')


def _width_mm(text: str) -> float:
    width_mm = number(text.lower().removesuffix("mm"))
    if width_mm is None or not WIDTHS_MM[0] <= width_mm <= WIDTHS_MM[1]:
        raise ValueError(
            "has the width {!r}, which is not from {:g} to {:g} mm".format(text, *WIDTHS_MM)
        )
    return width_mm
