"""Every change to a case."""

from collections.abc import Collection, Sequence
from typing import Any

from django.core.files import File
from django.db import transaction

from crackgen.pictures import DRAWING_VERSION
from fissura import storage
from fissura.errors import Refused
from fissura.files.publishing import discarding_on_failure
from fissura.locks import hold, lock, reread
from inference.library import stock
from inference.library.models import Case, CloseUp, Entry, Query
from inference.library.pictures import store_picture
from inference.library.queries import forget

CLOSE_UP_PX = 2000
MOST_CLOSE_UPS = 100
DESCRIBING = ("title", "building", "notes", "cause", "cause_origin", "evidence")


def known_causes() -> list[str]:
    return list(stock.entries().order_by("cause").values_list("cause", flat=True).distinct())


def as_known(cause: str, known: Sequence[str]) -> str:
    """A cause that is spelt two ways would share its chance with itself."""
    cause = " ".join(cause.split())
    return next((other for other in known if other.casefold() == cause.casefold()), cause)


def _hold(case: Case, *, keeping: Collection[str] = ()) -> None:
    lock(stock.LIBRARY)
    if case.pk:
        reread(case, keeping=keeping)


def _entry(case: Case, elevation: Query, geometry: str) -> Entry:
    return Entry(
        geometry=geometry,
        drawing_version=DRAWING_VERSION,
        name=f"{case}, {elevation}"[:300],
        cause=case.cause,
        cause_origin=case.cause_origin,
        case=case,
        elevation=elevation,
    )


def _replace_entries(case: Case, wanted: list[Entry]) -> None:
    """Entries are never changed: those that differ are retired, and new ones take their place."""

    def facts(entry: Entry) -> tuple[object, ...]:
        return entry.elevation_id, entry.geometry, entry.name, entry.cause, entry.cause_origin

    present = {facts(entry): entry.pk for entry in stock.entries().filter(case=case)}
    fresh = [entry for entry in wanted if present.pop(facts(entry), None) is None]
    Entry.objects.filter(pk__in=present.values()).update(retired=True)
    Entry.objects.bulk_create(fresh)
    if fresh or present:
        stock.announce_change()


@transaction.atomic
def save_case(case: Case) -> None:
    """The library takes a listed case's new title and cause at once."""
    _hold(case, keeping=DESCRIBING)
    if case.state == Case.State.LISTED and not case.cause:
        raise Refused(f"{case} is in the library, so it needs a cause. Give one, or take it out.")
    case.save()
    listed = stock.entries().filter(case=case).select_related("elevation")
    _replace_entries(case, [_entry(case, e.elevation, e.geometry) for e in listed if e.elevation])


@transaction.atomic
def add_elevation(case: Case, query: Query, *, name: str) -> None:
    """The case may be new. A query that is in it already is only renamed."""
    _hold(case)
    hold(query)
    if query.demo or query.case_id not in (None, case.pk):
        raise Refused(f"{query} belongs to {query.case or 'the demonstration'} already.")
    case.save()
    Query.objects.filter(pk=query.pk).update(case=case, name=name, owner=case.owner)
    save_case(case)


def store_close_up(photo: File[Any], *, caption: str = "") -> CloseUp:
    """Unsaved, and without its case."""
    name = photo.name or "Photo"
    picture, _ = store_picture(photo.open(), name=name, longest_px=CLOSE_UP_PX)
    key = storage.store("uploads", photo, like=name)
    return CloseUp(caption=(caption or name)[-300:], file=key, picture=picture)


def _require_room(case: Case, photos: int) -> None:
    if case.close_ups.count() + photos > MOST_CLOSE_UPS:
        raise Refused(f"A case may hold {MOST_CLOSE_UPS} photos. Remove some first.")


def add_close_ups(case: Case, photos: Sequence[File[Any]], *, caption: str = "") -> None:
    """All of them, or none."""
    _require_room(case, len(photos))
    close_ups: list[CloseUp] = []
    with discarding_on_failure(lambda: close_ups):
        for photo in photos:
            close_ups.append(store_close_up(photo, caption=caption))
            close_ups[-1].case = case
        with transaction.atomic():
            _hold(case)
            _require_room(case, len(photos))
            CloseUp.objects.bulk_create(close_ups)


@transaction.atomic
def list_case(case: Case, elevations: Collection[Query]) -> None:
    """Put these elevations in the library as they are now, in place of any that were there."""
    _hold(case)
    if not case.cause:
        raise Refused(f"{case} has no cause yet. Edit the case, and give one.")
    if not elevations:
        raise Refused("Choose at least one elevation that shows the cause.")
    if blank := [elevation for elevation in elevations if not elevation.geometry]:
        raise Refused(f"{blank[0]} has no cracks that could be read. Trace them first.")
    if turned := [elevation for elevation in elevations if elevation.doubts_way_up]:
        raise Refused(f"{turned[0]} may lie the wrong way up. Open it, and say which way is up.")
    case.state = Case.State.LISTED
    case.save(update_fields=["state"])
    _replace_entries(case, [_entry(case, each, each.geometry) for each in elevations])


@transaction.atomic
def retire_case(case: Case) -> None:
    """Queries no longer meet it. It stays readable, since earlier answers rest on it."""
    _hold(case)
    if case.state == Case.State.LISTED:
        case.state = Case.State.RETIRED
        case.save(update_fields=["state"])
        _replace_entries(case, [])


@transaction.atomic
def delete_case(case: Case) -> None:
    retire_case(case)
    for elevation in case.elevations.all():
        forget(elevation)
    case.delete()
