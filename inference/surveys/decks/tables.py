"""A deck's quantities, defects and soundings as tables, in the engineer's units."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import shapely
from django.db.models import Prefetch, prefetch_related_objects

from inference.decks.shapes import Shape, centres
from inference.decks.sites import LONGITUDE_LATITUDE, Site
from inference.decks.soundings import heard_at, heard_in
from inference.segmentation.boxes import patch_box
from inference.segmentation.maps import FIGURES
from inference.segmentation.zones import rectangle
from inference.surveys.decks.models import Area, Defect, Ruling
from inference.surveys.decks.records import Record

RESULTS = {True: "hollow", False: "solid", None: ""}


def quantity_table(record: Record) -> pd.DataFrame:
    """Without a scale, the areas are percentages of each part."""
    site, rows = record.site, []
    for name, found in record.quantities:
        ends = found.range_px or (np.nan, np.nan)
        areas = {
            "area": found.whole_px,
            "assessed": found.assessed_px,
            "delaminated": np.nan if found.percent is None else found.delaminated_px,
            "delaminated_low": ends[0],
            "delaminated_high": ends[1],
            **{f"state_{state}": area for state, area in found.states_px.items()},
            "not_assessed": found.unassessed_px,
        }
        unit = f"{site.unit}2" if site.pixel_m else "percent_of_part"
        scale = site.area(1) or 100 / found.whole_px
        row = {"part": name, "verdict": "conclusive" if found.conclusive else "inconclusive"}
        percents = {"": found.percent, "_low": found.percent_of(ends[0])}
        percents["_high"] = found.percent_of(ends[1])
        rows.append(
            row
            | {f"delaminated_percent{end}": value for end, value in percents.items()}
            | {f"{title}_{unit}": area_px * scale for title, area_px in areas.items()}
        )
    return pd.DataFrame(rows).astype({"delaminated_percent": float}).round(3)


def defect_table(record: Record, defects: Sequence[Defect]) -> pd.DataFrame:
    """An area is what counts towards the quantities, which for a rejected defect is nothing."""
    site, evidence = record.site, record.evidence
    prefetch_related_objects(defects, Prefetch("latest", Ruling.objects.defer("shape")))
    prefetch_related_objects([defect.latest for defect in defects if defect.latest], "author")
    shapes = np.array([defect.shape for defect in defects], object)
    states = np.array([defect.state for defect in defects], object)
    areas_px = np.array([record.counted_px[defect.pk] for defect in defects])
    hollow, solid = (heard_in(shapes, s, site.metre_px) for s in (evidence.hollow, evidence.solid))
    columns: dict[str, Any] = {"defect": [str(defect) for defect in defects], "state": states}
    if site.pixel_m:
        columns[f"area_{site.unit}2"] = (areas_px * site.pixel**2).round(3)
    columns["percent"] = (100 * areas_px / (evidence.assessed.area or 1)).round(3)
    contrast = "contrast_c" if record.deck.in_degrees else "contrast_levels"
    for title, name in ((contrast, "contrast"), ("confidence",) * 2, ("seconded",) * 2):
        columns[title] = np.array([getattr(defect, name) for defect in defects], float).round(2)
    columns["sounded"] = np.select(
        [hollow & solid, hollow, solid], ["mixed", "hollow", "solid"], ""
    )
    columns["review"] = [str(defect.latest or "") for defect in defects]
    return pd.DataFrame(columns | _places(site, shapely.point_on_surface(shapes)))


def place_table(record: Record) -> pd.DataFrame:
    """To be filled in on site, and imported again."""
    places = record.places
    points = np.array([shapely.Point(place.x, place.y) for place in places], object)
    results = [RESULTS[heard_at(record.evidence, place.x, place.y)] for place in places]
    named = {"place": [place.name for place in places], "why": [place.why for place in places]}
    return pd.DataFrame(named | _places(record.site, points) | {"result": results, "note": ""})


def sounding_table(record: Record) -> pd.DataFrame:
    rows = [(RESULTS[row.hollow], row.note, row.source) for row in record.soundings]
    return _described(
        record.site, [row.shape for row in record.soundings], rows, "result note file"
    )


def area_table(record: Record) -> pd.DataFrame:
    states: dict[Any, int] = Area.STATES | {Area.Kind.REVIEW: 4}
    rows = [(str(area), area.kind, states.get(area.kind, np.nan)) for area in record.areas]
    shapes = [area.shape & record.site.outline for area in record.areas]
    return _described(record.site, shapes, rows, "name kind condition_state")


def patch_table(record: Record) -> tuple[list[Shape], pd.DataFrame]:
    deck, fields = record.deck, ["row", "col", *FIGURES]
    rows = list(deck.patches.assessed().order_by("col", "row").values_list(*fields))
    shapes: list[Shape] = [rectangle(patch_box(*row[:2], within=deck.extent)) for row in rows]
    table = pd.DataFrame(rows, columns=fields).astype(dict.fromkeys(FIGURES, float)).round(4)
    return shapes, table.assign(**_places(record.site, shapely.centroid(shapes)))


def _described(site: Site, shapes: list[Shape], rows: list[Any], headings: str) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=headings.split())
    if site.pixel_m:
        table[f"area_{site.unit}2"] = [round(shape.area * site.pixel**2, 3) for shape in shapes]
    return table.assign(**_places(site, centres(np.array(shapes, object))))


def _places(site: Site, points: Any) -> dict[str, Any]:
    def coordinates(points: Any) -> tuple[Any, Any]:
        points = np.where(shapely.is_empty(points), None, points)
        return shapely.get_x(points), shapely.get_y(points)

    along, across = site.station_of(*coordinates(points))
    found = {f"station_{site.unit}": np.round(along, 2), f"offset_{site.unit}": np.round(across, 2)}
    if site.on_earth:
        east, north = coordinates(site.on_map(points, LONGITUDE_LATITUDE))
        found |= {"latitude": north.round(7), "longitude": east.round(7)}
    else:  # Stations can be changed, and an import must still know the place.
        found |= dict(zip(("pixel_x", "pixel_y"), np.round(coordinates(points), 1), strict=True))
    return found
