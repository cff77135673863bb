"""Asking a query, for the page and the API alike."""

from typing import Any

from django.core.files import File
from django.db import transaction

from fissura import storage
from fissura.accounts.models import User
from fissura.jobs.actions import new_job, wake
from fissura.jobs.models import Job, Queue
from inference.library.models import Query

MAX_BYTES = 50 * 2**20
TOP, MOST_MATCHES = 6, 100
WIDTHS_MM = (0.1, 200.0)


def ask(
    file: "File[Any]",
    *,
    by: User | None,
    width_mm: float | None = None,
    top: int = TOP,
    demo: bool = False,
) -> tuple[Query, Job]:
    name = (file.name or "pattern")[-250:]
    key = storage.store("uploads", file, like=name)
    with transaction.atomic():
        query = Query.objects.create(
            owner=by, name=name, file=key, width_mm=width_mm, top=top, demo=demo
        )
        query.job = job = new_job(
            "inference.library.answering.answer_query",
            title=f"Query {name}",
            queue=Queue.SERVE,
            owner=by,
            query_id=query.pk,
        )
        query.save(update_fields=["job"])
        return query, wake(job)


def forget(query: Query) -> None:
    """Delete the query, with its file and its job."""
    (query.job or query).delete()
