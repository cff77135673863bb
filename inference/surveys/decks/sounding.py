"""Recording what a hammer or a chain found, and scoring the model by it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import shapely
from django.core.files import File
from django.db.models import QuerySet
from django.utils import timezone

from fissura import storage
from fissura.accounts.models import User
from fissura.errors import Refused
from inference.decks.shapes import both
from inference.decks.sounding_files import MOST_SOUNDINGS, read_soundings
from inference.decks.soundings import (
    AT_RANDOM,
    Sounded,
    against_soundings,
    heard_at,
    hollow_and_solid,
)
from inference.registry.refusing import refusing
from inference.segmentation.auditing import estimate
from inference.segmentation.scores import pixel_scores
from inference.surveys.decks.changing import changing
from inference.surveys.decks.models import Deck, Sounding
from inference.surveys.decks.records import Record

SCORES = ("dice", "precision", "recall", "matthews")
SCORES_READING = (
    "Each runs up to 1. Precision is how much of what was marked rang hollow, and recall how much "
    "of what rang hollow was marked. A Matthews correlation of 0 is chance. The scores are of the "
    "model before any review, and hold only for the places sounded: the middles of its own "
    "defects flatter it."
)


def record_soundings(deck: Deck, found: Sequence[Sounded], *, by: User, source: str = "") -> None:
    with changing(deck, by=by):
        if deck.soundings.count() + len(found) > MOST_SOUNDINGS:
            raise Refused(f"A deck has at most {MOST_SOUNDINGS:,} soundings. Remove an import.")
        if not shapely.dwithin([s.shape for s in found], deck.outline, deck.site.metre_px).all():
            raise Refused("That lies off the deck. Check its station and offset.")
        shared = {"deck": deck, "source": source, "author": by, "created_at": timezone.now()}
        Sounding.objects.bulk_create(
            (
                Sounding(shape=shape, hollow=h, note=note[:300], **shared)
                for shape, h, note in found
            ),
            batch_size=500,
        )


@refusing()
def import_soundings(deck: Deck, file: File[Any], *, rest_solid: bool, by: User) -> int:
    """A chain drag records only what rang hollow. Returns how many there were."""
    name = file.name or ""
    with storage.scratch() as folder:
        (path := folder / f"soundings{Path(name).suffix}").write_bytes(file.read())
        found = read_soundings(path, deck.site, name=name)
    hollow, _ = hollow_and_solid([Sounded(s.shape, s.hollow) for s in deck.soundings.all()])
    rest = [Sounded(deck.outline - hollow, False, "The rest of the deck")] * rest_solid
    record_soundings(deck, [part for part in rest if part.shape.area] + found, by=by, source=name)
    return len(found)


def recorded_with(sounding: Sounding) -> QuerySet[Sounding]:
    """Itself, and all that were imported with it."""
    return sounding.deck.soundings.filter(source=sounding.source, created_at=sounding.created_at)


def remove_sounding(sounding: Sounding, *, by: User) -> None:
    with changing(sounding.deck, by=by):
        recorded_with(sounding).delete()


def scores_of(record: Record) -> dict[str, list[float | None]]:
    """By area, for the model's own map and two yardsticks. Empty if none of it was sounded."""
    evidence = record.evidence
    if not both(evidence.sounded, evidence.judged).area:
        return {}
    maps = {
        "The model": evidence.found.delaminated,
        "The classical method": evidence.found.classical,
        "Calling everything delaminated": evidence.outline,
    }
    found = {name: pixel_scores(against_soundings(shape, evidence)) for name, shape in maps.items()}
    return {name: [scores[score] for score in SCORES] for name, scores in found.items()}


def misses_of(record: Record) -> str:
    """Only the whole draw stands for the deck, since hollow places get recorded more readily."""
    heard = [heard_at(record.evidence, p.x, p.y) for p in record.places if p.why == AT_RANDOM]
    done = [float(hollow) for hollow in heard if hollow is not None]
    counted = f"{len(done)} of the {len(heard)} random places have been sounded"
    if not done or len(done) < len(heard):
        found = f", and {sum(done):.0f} rang hollow" * bool(done)
        return f"{counted}{found}. Sound them all to learn how much the model misses."
    mean, low, high = (100 * share for share in estimate(done))
    return (
        f"Of the {len(done)} random places, {sum(done):.0f} rang hollow. So about {mean:.0f} % of "
        f"what the model calls sound is delaminated: {low:.0f} to {high:.0f} %, with 90 % "
        "confidence. The quantities do not allow for that."
    )
