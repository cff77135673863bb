"""Asking for frames to be converted."""

from pathlib import PurePath
from typing import Any
from zipfile import ZipFile

from django.core.files import File

from fissura import storage
from fissura.accounts.models import User
from fissura.jobs.actions import new_job, wake
from fissura.jobs.models import Job, JobQuerySet, Queue, State
from inference.decks.thermal.units import Units

JOB = "inference.surveys.decks.flights.jobs.convert"


def start_converting(frames: list[File[Any]], *, match: str, units: Units | None, by: User) -> Job:
    """`frames` are a camera's files, or one zip of them."""
    first, *others = frames
    name = str(first.name)[-200:] + f" and {len(others):,} more" * bool(others)
    job = new_job(
        JOB,
        title=f"Convert frames: {name}",
        queue=Queue.ASSESS,
        owner=by,
        file=_store_as_zip(frames),
        name=name,
        match=match,
        units=units,
    )
    return wake(job)


def outstanding(user: User) -> JobQuerySet:
    return Job.objects.filter(function=JOB, owner=user).exclude(state=State.DONE)


def is_zip(file: File[Any]) -> bool:
    return PurePath(file.name or "").suffix.lower() == ".zip"


def _store_as_zip(files: list[File[Any]]) -> str:
    if is_zip(files[0]):
        return storage.store("uploads", files[0], like=".zip")
    with storage.scratch() as folder, (folder / "frames.zip").open("w+b") as bundle:
        with ZipFile(bundle, "w") as archive:
            for file in files:
                with archive.open(str(file.name), "w") as member:
                    member.writelines(file.chunks())
        bundle.flush()
        return storage.store("uploads", File(bundle), like=".zip")
