"""Asking a query, for the page and the API alike."""

from typing import Any

from django.core.files import File
from django.db import transaction

from fissura import storage
from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.jobs.actions import new_job, wake
from fissura.jobs.models import Job, Queue
from fissura.locks import hold, lock
from inference.library.models import Case, Query
from inference.library.stock import LIBRARY

MAX_BYTES = 50 * 2**20
TOP, MOST_MATCHES = 6, 100
WIDTHS_MM = (0.1, 200.0)
SIDES_M = (0.1, 500.0)


def ask(
    file: File[Any], *, by: User | None, case: Case | None = None, top: int = TOP, **options: Any
) -> tuple[Query, Job]:
    """The options are `width_mm`, `size_m`, `inside`, `up` and `demo`."""
    name = (file.name or "pattern")[-250:]
    key = storage.store("uploads", file, like=name)
    owner = case.owner if case else by
    with transaction.atomic():
        query = Query(owner=owner, case=case, name=name, file=key, top=top, **options)
        return query, ask_again(query, by=by)


@transaction.atomic
def ask_again(query: Query, *, by: User | None, **changes: Any) -> Job:
    """Save the query with these changes. Its new job replaces the last, so that none pile up."""
    if query.pk:
        hold(query)
    for name, value in changes.items():
        setattr(query, name, value)
    earlier, query.answer, query.geometry = query.job_id, None, ""
    query.revision += 1
    if not query.pk:
        query.save()
    query.job = job = new_job(
        "inference.library.answering.answer_query",
        title=f"Query {query}"[:300],
        queue=Queue.SERVE,
        owner=query.owner or by,
        query_id=query.pk,
    )
    query.save()
    if earlier:
        Job.objects.filter(pk=earlier).delete()
    return wake(job)


def changeable(query: Query, *, by: User) -> Query:
    """An unsaved copy, so that its answer stays, unless it is traced, in a case or in doubt."""
    if query.traced or query.case_id or query.doubts_way_up:
        return query
    with storage.local_path(query.file).open("rb") as file:
        key = storage.store("uploads", File(file), like=query.file)
    return Query(owner=by, file=key, **query.asked)


def require_unlisted(query: Query) -> None:
    if query.entries.filter(retired=False).exists():
        raise Refused(f"{query} is in the library. Take it out on its case's page first.")


@transaction.atomic
def forget(query: Query) -> None:
    """Delete the query, with its files and its jobs."""
    lock(LIBRARY)
    hold(query)
    require_unlisted(query)
    Job.objects.filter(subject=query.subject).delete()
    (query.job or query).delete()
