"""What a deck's survey found, in the words and figures that its pages and its report share."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from inference.decks.quantities import STATES, Quantity
from inference.decks.ranges import starter_margins
from inference.decks.sites import Site
from inference.decks.thermal.units import TITLES
from inference.surveys.decks.models import Deck, State
from inference.surveys.decks.records import Record

Rows = list[tuple[str, str]]
STATE_HEADINGS = [f"{state}, {title.lower()}" for state, title in STATES.items()]
STATES_READING = (
    "The states are those of AASHTO's defect 1080. A delamination is in state 2, a patch or a "
    "spall in 2 or 3, and what was marked for a structural review in 4. What is not assessed is "
    "not known to be sound."
)


def area_text(site: Site, area_px: float, *, finer: bool = False) -> str:
    """Empty without a scale."""
    area = site.area(area_px)
    return "" if area is None else f"{area:,.{finer + (not site.feet)}f} {site.unit}\u00b2"


def delamination(site: Site, quantity: Quantity) -> dict[str, str]:
    """Its `area`, its `percent` and its `range`."""
    if quantity.percent is None:
        word = "Inconclusive" if quantity.assessed_px else "Not assessed"
        return {"area": "", "percent": word, "range": ""}
    area, percent = area_text(site, quantity.delaminated_px), f"{quantity.percent:.1f} %"
    if not quantity.range_px:
        return {
            "area": area and f"{area} seen",
            "percent": f"{percent} seen",
            "range": "Inconclusive",
        }
    low, high = quantity.range_px
    percents = f"{quantity.percent_of(low):.1f} to {quantity.percent_of(high):.1f} %"
    areas = f"{area_text(site, low).partition(' ')[0]} to {area_text(site, high)}, or "
    return {"area": area, "percent": percent, "range": areas * bool(area) + percents}


def headline(record: Record) -> str:
    said = delamination(record.site, record.whole)
    return ", ".join(filter(None, [said["area"], said["percent"]]))


def states_unit(site: Site) -> str:
    return f"{site.unit}\u00b2" if site.pixel_m else "%"


def state_cells(site: Site, quantity: Quantity) -> list[str]:
    """The states, what is not assessed, and the total, rounded so that they still add up.

    The good or the unassessed area takes up the difference, so damage reads as it does elsewhere.
    """
    digits = 0 if site.feet and site.pixel_m else 1
    parts = np.array([*quantity.states_px.values(), quantity.unassessed_px])
    steps = parts * (site.area(1) or 100 / parts.sum()) * 10**digits
    rounded, ample = steps.round(), 0 if steps[0] > steps[-1] else -1
    rounded[ample if steps[ample] > 2 else steps.argmax()] += steps.sum().round() - rounded.sum()
    return [f"{value / 10**digits:,.{digits}f}" for value in (*rounded, rounded.sum())]


def range_reading(record: Record) -> str:
    version = record.assessment.version
    own = version and version.segmentation.fingerprint == starter_margins().fingerprint
    return (
        f"The range held the truth about nine times in ten on simulated decks"
        f"{'' if own else ', with the starter model'}. Percentages are of the assessed area."
    )


def findings(record: Record) -> Rows:
    deck, site, whole = record.deck, record.site, record.whole
    states, (first, last) = Counter(defect.state for defect in record.defects), site.stations

    opinion = (
        "The model alone marks {:.1f} %, the classical method alone {:.1f} %, and both {:.1f} %"
    )
    opinion = opinion.format(*record.zone["opinions"])
    reviewed = "{:,} not reviewed, {:,} confirmed, {:,} rejected"
    size = f"{last - first:,.1f} by {site.width:,.1f} {site.unit}"
    unassessed = f"{100 * whole.unassessed_px / whole.whole_px:.1f} % of the deck"
    return [
        ("Verdict", f"{record.verdict.word.capitalize()}. {record.verdict.reason}"),
        ("Deck", ", ".join(filter(None, [size, area_text(site, whole.whole_px)]))),
        ("Stations", f"From {first:,.1f}, towards {site.heading}. Offsets are from the left edge"),
        ("Not assessed", f"{unassessed}: without data, left out, or inconclusive"),
        ("Defects", reviewed.format(*(states[state] for state in State))),
        ("Second opinion", opinion if whole.conclusive else "Inconclusive"),
        ("Mosaic", _mosaic(deck)),
        ("Conditions", _conditions(deck)),
        ("Model", f"{record.assessment}."),
    ]


def warnings(record: Record) -> Iterator[str]:
    deck, trimmed = record.deck, record.deck.facts["trimmed_percent"]
    if record.stale:
        yield "The deck has changed since the model went over it, so these figures are out of date."
    if not record.verdict.conclusive:
        yield f"The survey is inconclusive. {record.verdict.reason}"
    if not deck.pixel_m:
        yield "The scale is not known, so there are no areas."
    if not deck.outline_checked:
        taken = f"{trimmed:.0f} % of the mosaic was taken for ground beside the deck"
        yield (
            f"{taken if trimmed > 1 else 'The whole mosaic was taken for deck'}. Nobody has "
            "checked that outline."
        )


def _mosaic(deck: Deck) -> str:
    facts, (height, width) = deck.facts, deck.extent.shape
    said = f"{', '.join(map(str, deck.uploads.all()))}: {width:,} \u00d7 {height:,} px"
    if deck.pixel_m:
        said += f" of {100 * deck.pixel_m:.3g} cm" + " as given" * bool(deck.pixel_cm)
    said += f", in {TITLES[facts['units']]}" + ", judged by its values" * facts["units_inferred"]
    return said + ". It was put on a UTM grid, with square pixels" * bool(facts["corners"])


def _conditions(deck: Deck) -> str:
    said: dict[str, Any] = {
        "taken_on": deck.taken_on and f"{deck.taken_on:%d %B %Y}",
        "taken_at": deck.taken_at and f"{deck.taken_at:%H:%M}",
        "camera": deck.camera or None,
        "overlay_mm": None if deck.overlay_mm is None else f"{deck.overlay_mm:g} mm of overlay",
        "wetness": deck.wetness or None,
        "wind_m_s": None if deck.wind_m_s is None else f"wind {deck.wind_m_s:g} m/s",
        "sun": f"{deck.sun} sky" if deck.sun else None,
    }
    known = ", ".join(["By night" if deck.night else "By day", *filter(None, said.values())])
    titles = {"taken_at": "time", "overlay_mm": "overlay", "wetness": "wetness"}
    titles |= {"wind_m_s": "wind", "sun": "sky"}
    missing = [title for name, title in titles.items() if not said[name]]
    return known + f". Not recorded, and taken as favourable: {', '.join(missing)}" * bool(missing)
