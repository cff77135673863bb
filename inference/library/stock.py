"""Keeping the library stocked with generated patterns of every archetype in the catalogue."""

import hashlib

from django.db import transaction
from django.db.models import Count, Max, QuerySet

from crackgen import Archetype, Catalogue, CatalogueError
from crackgen.pictures import DRAWING_VERSION
from fissura.errors import Refused
from fissura.jobs.actions import new_job, wake
from fissura.jobs.models import Job, Queue, State
from fissura.locks import lock
from inference.library.models import Case, Entry
from inference.similarity.stock import stock_patterns
from labelling.catalogue import installed_catalogue

MOST_KINDS = 12
LIBRARY = "library"
"""The lock on cases and entries. Under it, entries are committed in the order of their ids."""


def entries() -> QuerySet[Entry]:
    return Entry.objects.filter(retired=False)


def revision() -> str:
    """It changes whenever the library does. Entries are only ever added or retired.

    A change of the catalogue may touch no entry, but it is announced.
    """
    last = Entry.objects.aggregate(last=Max("pk"))["last"]
    announced = Job.objects.filter(subject=LIBRARY).aggregate(last=Max("pk"))["last"]
    return f"{Entry.objects.filter(retired=True).count()}:{last}:{announced}"


@transaction.atomic
def announce_change() -> None:
    """Have the worker that answers queries take in the library now, and not at the next query."""
    lock(LIBRARY)
    earlier = Job.objects.filter(subject=LIBRARY)
    if earlier.filter(state=State.QUEUED).exists():
        return
    earlier.delete()
    function, title = "inference.library.answering.take_in", "Load the library"
    wake(new_job(function, title=title, queue=Queue.SERVE, owner=None, subject=LIBRARY))


def buildings(catalogue: Catalogue) -> list[str]:
    """The kinds of building that the library covers: the archetypes', then the cases'."""
    cases = Case.objects.filter(state=Case.State.LISTED).exclude(building="")
    kinds = cases.values_list("building").annotate(count=Count("pk")).order_by("-count", "building")
    return list(dict.fromkeys([*catalogue.buildings, *(kind for kind, _ in kinds[:MOST_KINDS])]))


def _source(catalogue: Catalogue, archetype: Archetype) -> str:
    records = [archetype, *catalogue.families[archetype.family]]
    return hashlib.sha256("".join(r.model_dump_json() for r in records).encode()).hexdigest()


def _generate(catalogue: Catalogue, archetype: Archetype, source: str) -> list[Entry]:
    try:
        return [
            Entry(
                geometry=pattern.model_dump_json(),
                drawing_version=DRAWING_VERSION,
                archetype=archetype.id,
                name=archetype.name[:300],
                cause=cause,
                cause_origin=archetype.cause_origin,
                source=source,
            )
            for pattern, cause in stock_patterns(catalogue, archetype)
        ]
    except CatalogueError as error:
        raise Refused(error) from error


def restock(catalogue: Catalogue | None = None) -> None:
    """Add patterns for new and changed archetypes, and retire those of changed and removed ones."""
    catalogue = catalogue or installed_catalogue()
    wanted = {
        _source(catalogue, archetype): archetype for archetype in catalogue.archetypes.values()
    }

    generated = entries().exclude(source="")

    def stocked() -> set[str]:
        return set(generated.order_by().values_list("source", flat=True).distinct())

    if (present := stocked()) == set(wanted):
        return
    fresh = {
        s: _generate(catalogue, archetype, s) for s, archetype in wanted.items() if s not in present
    }
    with transaction.atomic():
        lock(LIBRARY)
        present = stocked()  # Another process may have been quicker.
        generated.exclude(source__in=wanted).update(retired=True)
        Entry.objects.bulk_create(
            e for source in fresh if source not in present for e in fresh[source]
        )
