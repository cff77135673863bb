"""Defects in words, for the dashboard's list and the report's."""

from collections.abc import Sequence
from math import isnan
from typing import Any

from django.template.defaultfilters import pluralize

from fissura.templating import figure, percent
from inference.surveys.decks import tables
from inference.surveys.decks.figures import as_text
from inference.surveys.decks.models import Defect, State
from inference.surveys.decks.records import Record
from inference.surveys.decks.summary import area_text

DEFECTS_READING = (
    "Contrast is against the deck around a defect. Confidence is the model's own: it ranks the "
    "defects, and is not the chance that one is real."
)


def listed_defects(record: Record, defects: Sequence[Defect]) -> list[dict[str, Any]]:
    site, degrees = record.site, record.deck.in_degrees
    shapes = as_text([defect.shape for defect in defects])
    rows = tables.defect_table(record, defects).assign(shape=shapes).to_dict("records")

    def described(defect: Defect, row: dict[Any, Any]) -> dict[str, Any]:
        contrast = row["contrast_c" if degrees else "contrast_levels"]
        area_px = record.counted_px[defect.pk]
        standing = [str(defect.latest) if defect.state != State.PROPOSED else "Not reviewed"]
        if defect.latest and defect.latest.did == "Undone" and defect.state != State.PROPOSED:
            standing = [defect.state.capitalize()]
        if row["sounded"]:
            standing.append(f"Sounded {row['sounded']}")
        station, offset = (row[f"{name}_{site.unit}"] for name in ("station", "offset"))
        return {
            "id": defect.pk,
            "number": defect.number,
            "name": str(defect),
            "state": defect.state,
            "base": defect.latest_id,
            "percent": row["percent"],
            "doubt": 1 - (defect.confidence or 0),
            "place": site.describe(station, offset).capitalize(),
            "size": area_text(site, area_px, finer=True) or f"{row['percent']:.2f} %",
            "contrast": "" if isnan(contrast) else _signed(contrast, degrees),
            "confidence": "" if defect.confidence is None else percent(defect.confidence),
            "seconded": "" if defect.seconded is None else f"{100 * defect.seconded:.0f} %",
            "standing": ". ".join(standing),
            "shape": row["shape"],
        }

    return [described(defect, row) for defect, row in zip(defects, rows, strict=True)]


def _signed(contrast: float, degrees: bool) -> str:
    unit = "\u00b0C" if degrees else f"level{pluralize(abs(round(contrast)))}"
    return f"{'+' * (contrast > 0)}{figure(contrast, int(degrees))} {unit}"
