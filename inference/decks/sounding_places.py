"""Where a row of a table of soundings lies."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

import shapely

from inference.decks.shapes import Shape
from inference.decks.sites import FOOT_M, LONGITUDE_LATITUDE, Site
from inference.decks.soundings import TAP_M
from labelling.agreement.cells import Sheet, key
from labelling.agreement.ratings import TableError

HEADINGS = {
    "station": ("station", "sta", "chainage"),
    "offset": ("offset",),
    "length": ("length",),
    "width": ("width",),
    "pixel_x": ("pixelx",),
    "pixel_y": ("pixely",),
    "x": ("easting", "east", "x"),
    "y": ("northing", "north", "y"),
    "longitude": ("longitude", "lon", "long", "lng"),
    "latitude": ("latitude", "lat"),
}
UNITS_M = {"m": 1, "metres": 1, "meters": 1, "cm": 0.01, "mm": 0.001, "in": FOOT_M / 12}
UNITS_M |= {"metre": 1, "meter": 1, "inch": FOOT_M / 12, "inches": FOOT_M / 12}
UNITS_M |= dict.fromkeys(("ft", "feet", "foot"), FOOT_M)
MARKS = str.maketrans(
    {"'": "ft", "\u2019": "ft", "\u2032": "ft", '"': "in", "\u201d": "in", "\u2033": "in"}
)
PAIRS = (("station", "offset"), ("pixel_x", "pixel_y"), ("x", "y"), ("longitude", "latitude"))
DISAGREEMENT_M = 0.5
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?", re.IGNORECASE)
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}")
"""It may have three decimals, or be some thousands."""


class Places:
    """By station and offset, by the mosaic's own coordinates, or by longitude and latitude."""

    def __init__(self, sheet: Sheet, site: Site) -> None:
        self.site, self.columns = site, dict(_columns(sheet))
        self.pairs = [pair for pair in PAIRS[: 3 + site.on_earth] if {*pair} <= {*self.columns}]
        if not self.pairs:
            raise TableError(
                'It does not say where the soundings are. Give the columns "station" and "offset"'
                + ', "easting" and "northing", or "latitude" and "longitude"' * site.on_earth
                + "."
            )
        self.areas = [n for n, title in enumerate(sheet.header) if key(title).startswith("area")]
        texts = sheet.cells[[number for number, _ in self.columns.values()]].to_numpy().ravel()
        marks = (
            re.search(r"([.,])\d+\D*$", text) for text in texts if not _GROUPED.fullmatch(text)
        )
        self.decimal_marks = {mark[1] for mark in marks if mark}

    def shape_of(self, cells: Sequence[str]) -> Shape | None:
        """It raises ValueError with the fault of the row."""
        site = self.site
        given = {
            name: self._length(cells[number], unit, own_scale=name in ("x", "y"))
            for name, (number, unit) in self.columns.items()
            if cells[number]
        }
        points = [
            self._point(first, given[first], given[second])
            for first, second in self.pairs
            if first in given and second in given
        ]
        if not points:
            return None
        if max(shapely.distance(points[0], points)) > DISAGREEMENT_M * site.metre_px:
            raise ValueError("gives two places that disagree. Clear the one that is out of date")
        if not (given.get("length") and given.get("width")):
            areas = (cells[number] for number in self.areas if cells[number])
            if given.get("length") or given.get("width") or any(map(self._is_wide, areas)):
                raise ValueError("is an area, and needs both a length and a width, or a GIS file")
            return points[0]
        station, offset = site.station_of(points[0].x, points[0].y)
        along, across = given["length"] / 2, given["width"] / 2
        return site.strip(station - along, station + along, offset - across, offset + across)

    def _is_wide(self, area: str) -> bool:
        """A column of that name may as well hold a place's name."""
        tap = self.site.area((TAP_M * self.site.metre_px) ** 2) or 0
        return bool(_NUMBER.fullmatch(plain := area.replace(",", "."))) and float(plain) > tap

    def _point(self, kind: str, first: float, second: float) -> shapely.Point:
        if kind == "station":
            return shapely.Point(self.site.from_stations @ (first, second))
        if kind == "pixel_x":
            return shapely.Point(first, second)
        crs = LONGITUDE_LATITUDE if kind == "longitude" else None
        return self.site.from_map(shapely.Point(first, second), crs)

    def _length(self, text: str, unit: str, *, own_scale: bool) -> float:
        """In the site's unit, unless it is a map's coordinate. A cell may name its own."""
        site, plain = self.site, re.sub(r"['\u2019](?=\d{3})", "", text).translate(MARKS).lower()
        if mixed := re.fullmatch(r"(\d+) ?ft[ -]*(\d+\.?\d*) ?(in)?", plain):
            plain = f"{12 * int(mixed[1]) + float(mixed[2]):f} in"
        figures, named = re.split(r"\s*([a-z]*)\Z", plain, maxsplit=1)[:2]
        figures, unit = (figures, named) if named in UNITS_M else (plain, unit)
        if own_scale or unit in ("", site.unit):
            return self._number(figures)
        if unit != "px" and not site.pixel_m:
            raise ValueError(f"is in {unit}, but the deck has no scale. Measure one first")
        pixels = 1 if unit == "px" else UNITS_M[unit] * site.metre_px
        return self._number(figures) * pixels * site.pixel

    def _number(self, text: str) -> float:
        """A station may be written 12+34.5."""
        plain = re.sub(r"\s|(?<=\d)\+(?=\d\d)", "", text).replace("\u2212", "-")
        marks = re.findall(r"[.,]", plain)
        decimal = marks[-1] if marks and marks.count(marks[-1]) == 1 else ""
        if _GROUPED.fullmatch(plain) and decimal not in self.decimal_marks:
            if not self.decimal_marks and decimal == ",":
                raise ValueError(f'says "{text}", where the comma may mark decimals or thousands')
            decimal = "" if self.decimal_marks else decimal
        plain = re.sub(r"[.,]", lambda mark: "." * (mark[0] == decimal), plain)
        if not _NUMBER.fullmatch(plain):
            raise ValueError(f'says "{text[:40]}", which is not a number')
        return float(plain)


def _columns(sheet: Sheet) -> Iterator[tuple[str, tuple[int, str]]]:
    """Each one's number, and the unit in its heading, as in "Station (ft)", or just under it."""
    for name, spellings in HEADINGS.items():
        for spelt, (number, title) in product(spellings, enumerate(sheet.header)):
            if not (plain := key(title.translate(MARKS))).startswith(spelt):
                continue
            if (unit := plain.removeprefix(spelt)) in ("", "px", *UNITS_M):
                below = key(sheet.cells[number].iloc[0].translate(MARKS))
                yield name, (number, unit or (below if below in UNITS_M else ""))
                break
            if name in ("station", "offset", "length", "width") and re.search(r"[(\[]", title):
                raise TableError(f'The unit of "{title[:40]}" is not known. Give it in m or ft.')
