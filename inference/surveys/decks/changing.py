"""Changing a deck's settings, outline and areas. The model then goes over it again, if it must."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from math import degrees
from typing import Any

from django.core.files import File
from django.db import transaction

from fissura import storage
from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.jobs.models import Job
from fissura.locks import hold
from inference.decks.shapes import Shape, both
from inference.decks.sites import FOOT_M
from inference.registry.models import ModelVersion
from inference.segmentation.zones import rectangle
from inference.surveys import launching
from inference.surveys.decks.models import PIXELS_CM, Area, Deck
from inference.surveys.decks.records import Record, asked_of_model, to_assess

READING = ("night", "readings", "pixel_cm")
REPORTING = ("feet", "start_station", "reverse")
CONDITIONS = ("taken_on", "taken_at", "camera", "overlay_mm", "wetness", "wind_m_s", "sun")
SETTINGS = ("title", *READING, *REPORTING, *CONDITIONS)
MOST_AREAS, LEAST_DECK_PX = 2000, 64


@contextmanager
def changing(deck: Deck, *, by: User | None) -> Iterator[None]:
    """A transaction that holds the deck afresh, and ends by bringing its totals up to date."""
    with transaction.atomic():
        hold(deck)
        deck.require_map()
        asked = asked_of_model(deck)
        yield
        if asked_of_model(deck) != asked:
            assess(deck, by=by)
        take_stock(deck)
        deck.note_edit()


def take_stock(deck: Deck) -> None:
    """For lists of decks. A deck's own pages work everything out afresh."""
    if deck.assessment:
        whole = Record(deck).whole
        deck.inventory = {"percent": whole.percent, "conclusive": whole.conclusive}
        deck.save(update_fields=["inventory"])


@transaction.atomic
def assess(deck: Deck, *, by: User | None, version: ModelVersion | None = None) -> Job:
    hold(deck)
    deck.require_map()
    if to_assess(deck).area < LEAST_DECK_PX:
        raise Refused("That would leave none of the deck to assess.")
    zones = [{"name": "Deck", "asked": asked_of_model(deck)}]
    return launching.run_model(deck, "Find the delaminations", zones, by=by, version=version)


@transaction.atomic
def change_settings(deck: Deck, values: dict[str, Any], *, by: User) -> None:
    hold(deck)
    changed = {name: value for name, value in values.items() if getattr(deck, name) != value}
    if "feet" in changed and deck.start_station and "start_station" not in changed:
        changed["start_station"] = round(deck.start_station * FOOT_M ** (1 if deck.feet else -1), 3)
    if not changed:
        return
    afresh = "readings" in changed or ("night" in changed and not deck.outline_checked)
    if deck.facts and not afresh:
        with changing(deck, by=by):
            _set(deck, **changed)
        return
    _set(deck, **changed)
    deck.note_edit()
    if changed.keys() & READING and not deck.uploads.unfinished().exists():
        launching.prepare(deck, by=by)


def set_scale(deck: Deck, *, length_px: float, length_m: float, by: User) -> None:
    if not PIXELS_CM[0] <= (pixel_cm := 100 * length_m / length_px) <= PIXELS_CM[1]:
        raise Refused(f"A pixel would then be {pixel_cm:,.3g} cm. Check the length and its unit.")
    with changing(deck, by=by):
        _set(deck, pixel_cm=float(f"{pixel_cm:.5g}"))


def set_outline(deck: Deck, shape: Shape, *, trimmed: bool, by: User) -> None:
    """One that was only trimmed keeps its direction, even if it is now wider than it is long."""
    with changing(deck, by=by):
        if (outline := both(shape, rectangle(deck.extent))).area < LEAST_DECK_PX:
            raise Refused("Too little of that outline lies on the mosaic. Draw it again.")
        if not outline.equals(deck.outline):
            if trimmed:
                _set(deck, direction_deg=degrees(deck.site.axis.angle) - 180 * deck.reverse)
            _set(deck, outline=outline)
        _set(deck, outline_checked=True)


def set_direction(deck: Deck, direction_deg: float | None, *, by: User) -> None:
    """Without one, the stations follow the outline's longer side again."""
    with changing(deck, by=by):
        _set(deck, direction_deg=direction_deg, reverse=False)


def add_area(area: Area, *, by: User) -> None:
    with changing(deck := area.deck, by=by):
        if deck.areas.count() >= MOST_AREAS:
            raise Refused(f"A deck has at most {MOST_AREAS:,} areas. Draw larger ones.")
        if not (area.shape & deck.outline).area:
            raise Refused("That area lies off the deck. Check its stations, or draw it again.")
        if area.kind in Area.PARTS and not area.name:
            area.name = f"{area} {deck.areas.filter(kind=area.kind).count() + 1}"
        area.shape = both(area.shape, rectangle(deck.extent))
        area.save()


def remove_area(area: Area, *, by: User) -> None:
    with changing(area.deck, by=by):
        area.delete()


def split(deck: Deck, kind: str, cuts: Collection[float], *, by: User) -> None:
    """Into spans at these stations, or lanes at these offsets. They replace any that it had."""
    with changing(deck, by=by):
        site, along = deck.site, kind == Area.Kind.SPAN
        low, high = site.stations if along else (0, site.width)
        if off := [cut for cut in cuts if not low < cut < high]:
            raise Refused(f"{off[0]:g} is not between {low:,.1f} and {high:,.1f} {site.unit}.")
        deck.areas.filter(kind=kind).delete()
        for number, (first, last) in enumerate(pairwise([None, *sorted({*cuts}), None]), 1):
            strip = site.strip(first, last) if along else site.strip(left=first, right=last)
            shape = both(strip, rectangle(deck.extent))
            deck.areas.create(kind=kind, name=f"{kind.capitalize()} {number}", shape=shape)


def lay_picture(
    deck: Deck, file: File[Any], corners: Sequence[Sequence[float]] | None, *, by: User
) -> Job:
    key, title = storage.store("scans", file, like=file.name or ""), "Place the picture"
    options: dict[str, Any] = {"name": file.name, "corners": corners}
    return launching.launch(deck, "overlaying.overlay", title, by=by, file=key, **options)


def _set(deck: Deck, **values: Any) -> None:
    for name, value in values.items():
        setattr(deck, name, value)
    deck.save(update_fields=values)
