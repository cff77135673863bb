"""Keeping the library stocked with generated patterns of every archetype in the catalogue."""

import hashlib

from django.db import transaction
from django.db.models import Count, Max, QuerySet

from crackgen import Archetype, Catalogue, CatalogueError
from crackgen.pictures import DRAWING_VERSION
from fissura.errors import Refused
from inference.library.models import Entry
from inference.similarity.stock import stock_patterns
from labelling.catalogue import installed_catalogue


def entries() -> QuerySet[Entry]:
    return Entry.objects.filter(retired=False)


def revision() -> str:
    """Entries are only ever added or retired, so this changes whenever the library does."""
    return "{count}:{last}".format(**entries().aggregate(count=Count("pk"), last=Max("pk")))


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
                name=archetype.name,
                cause=cause,
                cause_origin=archetype.cause_origin,
                source=source,
            )
            for pattern, cause in stock_patterns(catalogue, archetype)
        ]
    except CatalogueError as error:
        raise Refused(error) from error


def restock() -> None:
    """Add patterns for new and changed archetypes, and retire those of changed and removed ones."""
    catalogue = installed_catalogue()
    wanted = {
        _source(catalogue, archetype): archetype for archetype in catalogue.archetypes.values()
    }

    def stocked() -> set[str]:
        return set(entries().order_by().values_list("source", flat=True).distinct())

    if (present := stocked()) == set(wanted):
        return
    fresh = {
        s: _generate(catalogue, archetype, s) for s, archetype in wanted.items() if s not in present
    }
    with transaction.atomic():
        present = stocked()  # Another process may have been quicker.
        entries().exclude(source__in=wanted).update(retired=True)
        Entry.objects.bulk_create(
            e for source in fresh if source not in present for e in fresh[source]
        )
