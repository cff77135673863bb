"""Asking for a marking, and deleting one."""

from typing import Any

from django.core.files import File
from django.db import transaction

from fissura import storage
from fissura.accounts.models import User
from fissura.jobs.actions import new_job, wake
from fissura.jobs.models import Job, JobQuerySet, Queue, State
from inference.library.models import Marking

JOB = "inference.library.markings.jobs.mark"


def start_marking(photo: File[Any], *, kind: str, pixel_mm: float | None, by: User) -> Job:
    name = (photo.name or "Photo")[-250:]
    job = new_job(
        JOB,
        title=f"Mark {kind}: {name}",
        queue=Queue.ASSESS,
        owner=by,
        file=storage.store("uploads", photo, like=name),
        name=name,
        kind=kind,
        pixel_mm=pixel_mm,
    )
    return wake(job)


def outstanding(user: User) -> JobQuerySet:
    """The user's photos that are not marked yet, or could not be."""
    return Job.objects.filter(function=JOB, owner=user).exclude(state=State.DONE)


def job_of(marking: Marking) -> JobQuerySet:
    return Job.objects.filter(result_url=marking.get_absolute_url())


@transaction.atomic
def delete_marking(marking: Marking) -> None:
    job_of(marking).delete()
    marking.delete()
