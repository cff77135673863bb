"""The shapes that are drawn over a deck, on a page and in print alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import shapely

from inference.decks.growth import Growth
from inference.decks.shapes import Shape, both
from inference.decks.soundings import heard_at
from inference.surveys.decks.models import Area, Deck, State
from inference.surveys.decks.records import Record
from inference.surveys.layers import HOLE

HOLLOW, SOLID, INK = "#d55e00", "#009e73", "#1d2329"
LOOKS = {
    "part": {"line": "#8a8f98"},
    "severe": {"title": "For a structural review", "line": "#ff2d2d"},
    "left-out": {"title": "Not assessed", "fill": HOLE},
    "entered": {"title": "Patch or spall", "fill": "#56b4e9"},
}


class Figure(NamedTuple):
    shape: Shape
    title: str = ""
    """In a legend."""
    label: str = ""
    fill: str = ""
    line: str = ""

    def for_viewer(self) -> dict[str, Any]:
        return self._asdict() | {"shape": as_text(self.shape)}


def as_text(shapes: Any) -> Any:
    """Of one shape or of several, for the viewer. WKT is written far faster than JSON."""
    return shapely.to_wkt(shapes, rounding_precision=1)


def area_figures(deck: Deck, areas: list[Area]) -> list[Figure]:
    return [Figure(both(a.shape, deck.outline), label=str(a), **LOOKS[a.role]) for a in areas]


def plan_figures(record: Record) -> list[Figure]:
    evidence = record.evidence
    return [
        Figure(record.site.outline, fill="#f1f0ec"),
        Figure(evidence.unassessed, "Not assessed", fill=HOLE),
        Figure(evidence.delaminated, "Delaminated", fill="#f5b971"),
        *area_figures(record.deck, record.areas),
        *(
            Figure(defect.shape, label=str(defect), line="#f5b971")
            if defect.state == State.PROPOSED
            else Figure(defect.shape, "Confirmed", str(defect), line=INK)
            for defect in record.defects
            if defect.state != State.REJECTED
        ),
        Figure(record.site.outline, line=INK),
    ]


def place_figures(record: Record) -> list[Figure]:
    evidence = record.evidence
    fills = {True: HOLLOW, False: SOLID, None: "#ffffff"}
    titles = {True: "Hollow", False: "Solid", None: "To sound"}
    heard = [(place, heard_at(evidence, place.x, place.y)) for place in record.places]
    return [
        Figure(evidence.solid, titles[False], line=SOLID),
        Figure(evidence.hollow, titles[True], line=HOLLOW),
        *(Figure(shapely.Point(p.x, p.y), titles[h], p.name, fills[h], INK) for p, h in heard),
    ]


def growth_figures(growth: Growth) -> list[Figure]:
    return [
        Figure(growth.now, "Unchanged", fill="#0072b2"),
        Figure(growth.spread, "Spread", fill="#7fdcff"),
        Figure(growth.new, "New", fill="#ff2d2d"),
        Figure(growth.gone, "No longer seen", line=SOLID),
        Figure(growth.common, "Assessed in both", line=INK),
    ]


def keys_of(figures: Sequence[Figure]) -> list[tuple[str, str]]:
    """Titles and colours, for a legend."""
    shown = (figure for figure in figures if figure.title and not figure.shape.is_empty)
    return list({figure.title: figure.fill or figure.line for figure in shown}.items())
