"""Reading soundings: points and rectangles from a table, or any shapes from a GIS file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from pyproj.exceptions import ProjError

from inference import vectors
from inference.decks.shapes import Shape, mended
from inference.decks.sites import LONGITUDE_LATITUDE, Site
from inference.decks.sounding_places import Places
from inference.decks.soundings import TAP_M, Sounded, tapped
from inference.errors import Unusable
from labelling.agreement.cells import key, read_sheet
from labelling.agreement.ratings import TableError

TABLES = (".csv", ".tsv", ".txt", ".xlsx")
SUFFIXES = (*TABLES, *vectors.SUFFIXES, ".zip")
MAX_BYTES, MOST_SOUNDINGS = 20 * 2**20, 20_000
MOST_CELLS, LONGEST_CELL = 100 * MOST_SOUNDINGS, 300
RESULT = ("result", "results", "sounding", "soundingresult", "outcome", "finding", "condition")
IS_HOLLOW = ("hollow", "delaminated", "delamination", "delam")
NOTE = ("note", "notes", "comment", "comments", "remark", "remarks")
WORDS = dict.fromkeys((*IS_HOLLOW, "drummy", "dull", "unsound", "debonded"), True)
WORDS |= dict.fromkeys(("solid", "sound", "intact", "good", "ok", "nodelamination"), False)
ANSWERS = dict.fromkeys(("yes", "y", "true", "1", "10"), True)
ANSWERS |= dict.fromkeys(("no", "n", "false", "0", "00"), False)
"""As `key` spells them, which drops the point of 1.0."""
BLANK = re.compile(r"|na|nan|none|null|notsounded")


def read_soundings(path: Path, site: Site, *, name: str) -> list[Sounded]:
    """Solid ones come first, so that where two overlap the hollow one counts."""
    try:
        table = path.suffix.lower() in TABLES
        found = list(_from_table(path, site) if table else _from_layers(path, site, name))
        if not found:
            raise TableError("No row has a result. Write hollow or solid where you sounded.")
    except TableError as error:
        raise Unusable(f"{name}: {error}") from error
    return sorted(found, key=lambda sounding: sounding.hollow)


def _from_table(path: Path, site: Site) -> Iterator[Sounded]:
    sheet = read_sheet(path, headed_by=(*RESULT, *IS_HOLLOW), most_cells=MOST_CELLS)
    _require_few(len(sheet.cells))
    sheet = replace(sheet, cells=sheet.cells.map(lambda text: text[:LONGEST_CELL]))
    column, notes = _result_column(sheet.header), sheet.find(*NOTE)
    places, faults = Places(sheet, site), []
    for line, cells in zip(sheet.cells.index, sheet.cells.to_numpy().tolist(), strict=True):
        try:
            if (hollow := _hollow(cells[column], sheet.header[column])) is not None:
                shape = _on_deck(places.shape_of(cells), site)
                yield Sounded(shape, hollow, "" if notes is None else cells[notes])
        except ValueError as error:
            faults.append((line, str(error)))
    if faults:
        raise TableError.on_lines(faults, "Nothing was imported.")


def _from_layers(path: Path, site: Site, name: str) -> Iterator[Sounded]:
    layers = [layer for layer in vectors.read_layers(path, name=name) if len(layer.shapes)]
    telling = [layer for layer in layers if {*map(key, layer.fields)} & {*RESULT, *IS_HOLLOW}]
    layers = telling or layers
    _require_few(sum(len(layer.shapes) for layer in layers))
    for shapes, fields, crs in layers:
        heading = list(fields)[_result_column(list(fields))]
        notes = next((fields[title] for title in fields if key(title) in NOTE), [""] * len(shapes))
        in_degrees = bool((abs(shapely.get_coordinates(shapes)) <= (180, 90)).all())
        crs = (crs or (LONGITUDE_LATITUDE if in_degrees else None)) if site.on_earth else None
        try:
            rows = zip(site.from_map(shapes, crs), fields[heading], notes, strict=True)
        except ProjError as error:
            raise TableError(
                "Its coordinate system cannot be related to the mosaic's. Export it in that one."
            ) from error
        for number, (shape, result, note) in enumerate(rows, 1):
            try:
                if (hollow := _hollow(str(result), heading)) is not None:
                    yield Sounded(_on_deck(shape, site), hollow, _storable(str(note or "")))
            except ValueError as error:
                raise TableError(f"Feature {number} {error}. Nothing was imported.") from error


def _storable(note: str) -> str:
    """JSON can spell characters that no database takes."""
    return note.replace("\0", "").encode(errors="replace").decode()


def _require_few(count: int) -> None:
    if count > MOST_SOUNDINGS:
        raise TableError(f"It has over {MOST_SOUNDINGS:,} soundings. Send outlines, not points.")


def _result_column(header: Sequence[str]) -> int:
    keys = [key(name) for name in header]
    for wanted in (*RESULT, *IS_HOLLOW):
        if wanted in keys:
            return keys.index(wanted)
    raise TableError('It has no column "result". Add one that says hollow or solid.')


def _hollow(text: str, heading: str) -> bool | None:
    """Yes and no mean something only under a heading such as "delaminated"."""
    meanings = WORDS | ANSWERS if key(heading) in IS_HOLLOW else WORDS
    if key(text) not in meanings and not BLANK.fullmatch(key(text)):
        raise ValueError(f'says "{text[:40]}", which is neither hollow nor solid')
    return meanings.get(key(text))


def _on_deck(shape: Shape | None, site: Site) -> Shape:
    """A point or a line stands for the width that a hammer hears."""
    if shape is None or shape.is_empty or not np.isfinite(shapely.get_coordinates(shape)).all():
        raise ValueError("has no place")
    if not shapely.dwithin(shape, site.outline, TAP_M * site.metre_px):
        start, end = site.stations
        raise ValueError(
            f"lies off the deck, whose stations run from {start:,.1f} to {end:,.1f} and offsets "
            f"from 0 to {site.width:.1f} {site.unit}"
        )
    area = mended(shape)
    return area if area.area else tapped(shape, site.metre_px)
