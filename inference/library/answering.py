"""Answering a query with the active model, which stays loaded between queries."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from django.db import transaction

from crackgen import Crack, Pattern
from crackgen.images import UnreadableFile
from fissura import storage
from fissura.errors import Refused
from fissura.jobs.running import Run
from fissura.locks import lock
from inference.facades.orientation import Up
from inference.facades.reading import read_facade
from inference.facades.tracings import Tracing
from inference.library import answers, stock
from inference.library.embedding import Shelf, shelf_of
from inference.library.models import Entry, Query
from inference.library.queries import MOST_MATCHES
from inference.registry.versions import active_version
from inference.similarity.errors import NotAPattern

UNLIKE_ANY = "The pattern is unlike any in the library, so no cause is suggested."
WEAK_MODEL = (
    "The active model cannot tell the library's own causes apart, so no cause is suggested. "
    "Ask an admin to activate a better model."
)
UNTRACED = "No crack has been traced yet."
LEAST_ACCURACY = 0.7


class Answered(NamedTuple):
    pattern: Pattern | None
    """As seen from outside."""
    answer: dict[str, Any]
    """As `fissura query --json` gives it."""


def warm_up() -> Shelf:
    shelf = shelf_of(active_version())
    shelf.refresh()
    return shelf


def take_in(run: Run) -> None:
    """The job that follows a change of library or of model."""
    warm_up()
    with run.finishing():
        pass


def answer(
    path: Path,
    *,
    name: str,
    top: int,
    width_mm: float | None = None,
    size_m: tuple[float, float] | None = None,
    inside: bool = False,
    up: Up | Literal["ask"] | None = None,
) -> Answered:
    try:
        pattern, doubt = read_facade(path, size_m=size_m, up=up)
    except NotAPattern as error:
        return _unread(str(error), name=name, inside=inside, measured_mm=width_mm)
    except UnreadableFile as error:
        raise Refused(f"{name}: {error}") from error
    pattern = _measured(pattern, width_mm)
    if doubt:
        found = _unread(doubt, name=name, inside=inside, measured_mm=pattern.widest_measured_mm)
        return found._replace(pattern=pattern.mirrored() if inside else pattern)
    return _ranked(pattern, name=name, top=top, inside=inside)


def _measured(pattern: Pattern, width_mm: float | None) -> Pattern:
    """Widths that are all 0 are unknown. Where only some are known, those stay as measured."""
    cracks = (c if c.widest_mm else Crack(points_m=c.points_m) for c in pattern.cracks)
    pattern = pattern.model_copy(update={"cracks": tuple(cracks)})
    if not width_mm:
        return pattern
    return pattern.with_widest(width_mm) if pattern.widest_mm else pattern.assuming(width_mm)


def _answer_tracing(
    tracing: Tracing, photo_px: tuple[int, int] | None, *, name: str, top: int
) -> Answered:
    try:
        if not (pattern := tracing.as_drawn()).cracks:
            raise NotAPattern(UNTRACED)
        found = _ranked(pattern, name=name, top=top, inside=tracing.inside)
    except NotAPattern as error:
        measured_mm = tracing.widest_measured_mm
        found = _unread(str(error), name=name, inside=tracing.inside, measured_mm=measured_mm)
    if photo_px:
        with suppress(NotAPattern):  # Its corners have yet to be marked.
            found.answer["narrowest_mm"] = [round(w, 2) for w in tracing.narrowest_mm(photo_px)]
    return found


def _unread(reason: str, *, name: str, inside: bool, measured_mm: float | None) -> Answered:
    blank = answers.blank(active_version(), name=name, inside=inside, measured_mm=measured_mm)
    return Answered(None, blank | {"reason": reason})


def _ranked(seen: Pattern, *, name: str, top: int, inside: bool) -> Answered:
    pattern, shelf = seen.mirrored() if inside else seen, warm_up()
    ranking = shelf.index.rank(pattern, top=MOST_MATCHES)
    nearest = [shelf.rows[match.row] for match in ranking.matches]
    ids = [pk for pk, *_ in nearest[:top]]
    entries = Entry.objects.defer("geometry").in_bulk(ids)
    measured_mm = pattern.widest_measured_mm
    result = answers.blank(shelf.version, name=name, inside=inside, measured_mm=measured_mm) | {
        "widest_mm": pattern.widest_mm,
        "buildings": stock.buildings(shelf.catalogue),
        "cracks": [
            {"number": number, "widest_mm": crack.widest_mm, "share": round(share, 3)}
            for number, (crack, share) in enumerate(
                zip(pattern.cracks, ranking.drivers, strict=True), 1
            )
        ],
        "matches": [
            answers.about(entries[pk]) | answers.scores(match)
            for pk, match in zip(ids, ranking.matches, strict=False)
        ],
    }
    if shelf.index.accuracy < LEAST_ACCURACY:
        return Answered(pattern, result | {"reason": WEAK_MODEL})
    if not ranking.recognised:
        return Answered(pattern, result | {"reason": UNLIKE_ANY})
    # A cause is as well founded as its nearest pattern, whatever others of its name may be.
    origins = shelf.least_sure | {cause: origin for _, cause, origin, _ in reversed(nearest)}
    causes = [
        {"cause": cause, "probability": round(chance, 4), "origin": origins[cause]}
        for cause, chance in ranking.causes
    ]
    return Answered(pattern, result | {"recognised": True, "causes": causes})


def answer_query(run: Run, *, query_id: int) -> None:
    """The job."""
    query = Query.objects.get(pk=query_id)
    if query.traced:
        found = _answer_tracing(query.tracing, query.picture_px, name=query.name, top=query.top)
    else:
        found = answer(storage.local_path(query.file), **query.asked)
    query.answer = found.answer
    query.geometry = found.pattern.model_dump_json() if found.pattern else ""
    with transaction.atomic():
        lock(query.subject)  # This job has none: the query's other jobs are replaced by theirs.
        with run.finishing() as job:
            query.save(update_fields=["answer", "geometry"])
            job.result_url = query.get_absolute_url()
