"""Starting a tracing, saving it, and asking the model for traces."""

from typing import Any

from django.core.files import File
from django.db import transaction

from fissura import storage
from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.jobs.actions import new_job, wake
from fissura.jobs.models import Job, Queue
from fissura.locks import hold
from inference.facades.photos import LONGEST_PX
from inference.facades.tracings import Tracing
from inference.library.models import Case, Query
from inference.library.pictures import store_picture
from inference.library.queries import TOP, ask_again, changeable
from inference.similarity.errors import NotAPattern

BLANK = Tracing(size_m=(10, 3))


class Overtaken(Refused):
    """The tracing was changed in another window."""


def _start(query: Query, tracing: Tracing, *, by: User, **fields: Any) -> Query:
    ask_again(query, by=by, traced=tracing.model_dump(mode="json"), **fields)
    return query


def start_tracing(photo: File[Any] | None, *, by: User, case: Case | None = None) -> Query:
    """On a photo, or on a blank facade."""
    query = Query(owner=case.owner if case else by, case=case, name="Drawn facade", top=TOP)
    if photo is None:
        return _start(query, BLANK, by=by)
    query.name = (photo.name or "Photo")[-250:]
    key, size = store_picture(photo.open(), name=query.name, longest_px=LONGEST_PX)
    query.file = storage.store("uploads", photo, like=query.name)
    return _start(query, Tracing(), by=by, picture=key, picture_px=size)


def take_to_editor(query: Query, *, by: User) -> Query:
    """Correct what was read from an upload or, if nothing was, trace the upload as a photo."""
    if query.traced:
        return query
    if query.geometry:
        return _start(
            changeable(query, by=by), Tracing.of(query.pattern, inside=query.inside), by=by
        )
    with storage.local_path(query.file).open("rb") as file:
        key, size = store_picture(file, name=query.name, longest_px=LONGEST_PX)
    tracing = Tracing(inside=query.inside)
    return _start(changeable(query, by=by), tracing, by=by, picture=key, picture_px=size)


@transaction.atomic
def save_tracing(query: Query, tracing: Tracing, *, base: int, by: User) -> None:
    """`base` is the revision that the author saw. Sending the same tracing twice does no harm."""
    hold(query)
    if query.tracing == tracing:
        return
    if query.revision != base:
        raise Overtaken("This facade was changed in another window.")
    _start(query, tracing, by=by, inside=tracing.inside)


@transaction.atomic
def ask_for_proposals(query: Query, *, by: User) -> Job:
    """Only the latest request is kept."""
    hold(query)
    if not query.picture_px:
        raise Refused("Traces can be proposed only on a photo.")
    try:
        query.tracing.narrowest_mm(query.picture_px)
        query.tracing.facade()
    except NotAPattern as error:
        raise Refused(str(error)) from error
    Job.objects.filter(subject=query.subject).delete()
    job = new_job(
        "inference.library.editor.jobs.propose",
        title=f"Propose traces: {query}"[:300],
        queue=Queue.ASSESS,
        owner=by,
        subject=query.subject,
        picture=query.picture,
        tracing=query.tracing.model_dump(mode="json", exclude={"cracks", "proposals_m"}),
    )
    return wake(job)
