"""Confirming, rejecting and redrawing defects, and keeping those rulings under a new model."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import shapely
from django.db.models import Max

from fissura.accounts.models import User
from fissura.errors import Refused
from inference.decks.defects import Measures, measure
from inference.decks.shapes import Shape, both, joined, parts, wider_than
from inference.segmentation.rasters import open_raster
from inference.surveys.decks.changing import changing
from inference.surveys.decks.models import Deck, Defect, Ruling, State
from inference.surveys.masks import assessment_of

ACTIONS = {
    "confirm": "Confirmed",
    "reject": "Rejected",
    "redraw": "Redrawn",
    "draw": "Drawn",
    "undo": "Undone",
}
SLIVER_M = 0.25
"""What a new model adds to a defect that has been ruled on must be wider, to be proposed."""


def rule(
    deck: Deck,
    *,
    by: User,
    action: str,
    defect: int | None = None,
    base: int | None = None,
    key: str = "",
    outline: Shape | None = None,
) -> Defect:
    """`base` is the ruling that was seen. A drawn outline is kept, whatever happened meanwhile."""
    with measuring(deck, assessment_of(deck).path):
        pass  # Fetching the maps should hold nobody up.
    with changing(deck, by=by):
        if key and (done := deck.defects.filter(rulings__key=key).first()):
            return done
        row = deck.defects.filter(pk=defect or 0).first() if action != "draw" else None
        if action in ("draw", "redraw"):
            if not outline or not (shape := both(outline, deck.outline)).area:
                raise Refused("That outline lies off the deck. Draw it again.")
            last = deck.defects.aggregate(last=Max("number"))["last"] or 0
            row = row or deck.defects.create(number=last + 1, shape=shape)
            step: dict[str, Any] = {"state": State.CONFIRMED, "shape": shape, "before": row.latest}
        elif not row:
            raise Refused("The defects have been found afresh. Reload the page.")
        elif base != row.latest_id:
            raise Refused(f"{row} has changed since you saw it: {row.latest}. Reload the page.")
        else:
            step = _step(row, action)
        row.latest = Ruling.objects.create(
            defect=row, did=ACTIONS[action], key=key, author=by, **step
        )
        row.state, row.shape = step["state"], step["shape"]
        with measuring(deck, assessment_of(deck).path) as measured:
            row.contrast, row.confidence, row.seconded = measured(row.shape)
        row.save()
        return row


def _step(row: Defect, action: str) -> dict[str, Any]:
    if action != "undo":
        state = State.CONFIRMED if action == "confirm" else State.REJECTED
        return {"state": state, "shape": row.shape, "before": row.latest}
    if not row.latest or row.state == State.PROPOSED:
        raise Refused(f"There is nothing to undo in {row}.")
    if old := row.latest.before:
        return {"state": old.state, "shape": old.shape, "before": old.before}
    return {
        "state": State.PROPOSED if row.found else State.REJECTED,
        "shape": row.found or row.shape,
    }


@contextmanager
def measuring(deck: Deck, path_of: Callable[[str], Path]) -> Iterator[Callable[[Shape], Measures]]:
    with (
        open_raster(deck.input_path) as mosaic,
        open_raster(path_of("probability.tif")) as chances,
        open_raster(path_of("opinions.tif")) as opinions,
    ):
        metre_px = deck.site.metre_px
        yield lambda shape: measure(shape, mosaic, chances, opinions, metre_px=metre_px)


def ruled_on(defects: Iterable[Defect]) -> Shape:
    """An outline that an engineer drew and then took back says nothing of the concrete."""
    return joined(
        shape
        for row in defects
        if row.state == State.CONFIRMED or (row.state == State.REJECTED and row.found)
        for shape in (row.shape, row.found)
        if shape
    )


def propose(deck: Deck, found: dict[Shape, Measures]) -> None:
    """In place of the earlier proposals, and numbered along the deck. Rulings stand."""
    kept, site = list(deck.defects.exclude(state=State.PROPOSED)), deck.site
    ruled = ruled_on(kept)
    shapely.prepare(ruled)
    with measuring(deck, assessment_of(deck).path) as measured:
        for shape in [shape for shape in found if ruled.intersects(shape)]:
            del found[shape]
            rest = wider_than(shape - ruled, SLIVER_M * site.metre_px)
            found |= {part: measured(part) for part in parts(rest)}
        for row in kept:
            row.contrast, row.confidence, row.seconded = measured(row.shape)
    kept += _matched(list(deck.defects.filter(state=State.PROPOSED)), found)
    deck.defects.exclude(pk__in=[row.pk for row in kept]).delete()
    for row in kept:
        row.save(update_fields=["found", "shape", *Measures._fields])
    taken = {row.number for row in kept}
    free = (number for number in count(1) if number not in taken)
    along = sorted(found, key=lambda shape: site.station_of(shape.centroid.x, shape.centroid.y))
    Defect.objects.bulk_create(
        (
            Defect(deck=deck, number=next(free), found=s, shape=s, **found[s]._asdict())
            for s in along
        ),
        batch_size=500,
    )


def _matched(rows: list[Defect], found: dict[Shape, Measures]) -> Iterator[Defect]:
    """A defect that is found again keeps its row, so that a ruling on its way still finds it."""
    shapes = list(found)
    tree = shapely.STRtree(shapes)
    for row in rows:
        for shape in (shapes[number] for number in tree.query(row.shape, "intersects")):
            if shape in found and (shape & row.shape).area > (shape | row.shape).area / 2:
                row.found = row.shape = shape
                row.contrast, row.confidence, row.seconded = found.pop(shape)
                yield row
                break
