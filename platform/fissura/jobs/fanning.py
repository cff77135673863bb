"""Dividing a job into parts, which any number of workers share.

No job waits for another. The parent is parked, its last part queues it again, and its function
then runs from the top. Whatever changes both a parent and a part locks the parent's row first.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from fissura import storage
from fissura.jobs.actions import unpark, wake
from fissura.jobs.models import STOPPED, Job, Priority, State
from fissura.jobs.running import Run, Superseded


def fan_out(
    run: Run,
    function: str,
    shares: Sequence[Mapping[str, Any]],
    *,
    stage: str = "",
    news: str = "",
    progress: tuple[float, float] = (0, 0.95),
    background: bool = False,
) -> list[str]:
    """The keys of what `function(run, **share)` returned for each share, in their order.

    The function returns bytes, or None, whose key is empty. It has a `run` of its own for
    checkpoints and progress, and does not call `finishing`. It may run on any machine, so a share
    names stored files, not paths. The results are deleted when the parent is done.

    Until all are done this ends the attempt, so the caller must be safe to run again, and not be
    in a transaction. The shares are read only the first time. Calls with one function each need a
    `stage` of their own. The parent shows `news`, and its bar crosses the range `progress`. Parts
    in the `background` wait for all other work on the queue.
    """
    job, stage = run.job, stage or function
    assert not job.parent_id, "A part cannot be divided further."
    parts = job.parts.filter(stage=stage).order_by("number")
    with run.writing():
        if not parts.exists():
            priority = Priority.BACKGROUND if background else Priority.PART
            _create_parts(job, function, shares, stage, priority)
        if not parts.exclude(state=State.DONE).exists():
            return list(parts.values_list("result", flat=True))
        parts.filter(state__in=STOPPED).update(
            state=State.QUEUED, crashes=0, message="", heard_at=timezone.now(), ended_at=None
        )
        for part in parts.filter(state=State.QUEUED):
            wake(part)
        news = news or f"Working in {parts.count():,} parts."
        run.report(news, state=State.PARKED, worker="", stage=stage, span=progress)
    raise Superseded


def _create_parts(
    job: Job, function: str, shares: Sequence[Mapping[str, Any]], stage: str, priority: Priority
) -> None:
    Job.objects.bulk_create(
        Job(
            parent=job,
            stage=stage,
            number=number,
            priority=priority,
            title=job.title,
            queue=job.queue,
            owner_id=job.owner_id,
            function=f"{__name__}.{work_on_share.__name__}",
            arguments={"function": function, "share": dict(share)},
        )
        for number, share in enumerate(shares, 1)
    )


def work_on_share(run: Run, *, function: str, share: dict[str, Any]) -> None:
    if (result := import_string(function)(run, **share)) is not None:
        run.keep("result", "parts", result)
    with transaction.atomic():
        parent = run.job.lock_parent()
        run.write(state=State.DONE, progress=1, message="", ended_at=timezone.now(), file="")
        storage.discard(run.job.file)
        run.job.advance_parent()
        if parent and not parent.current_parts.exclude(state=State.DONE).exists():
            _resume(parent)


def _resume(parent: Job) -> None:
    workers = Counter(parent.current_parts.values_list("worker", flat=True))
    counts = ", ".join(f"{count:,} on {worker}" for worker, count in sorted(workers.items()))
    parent.log.create(text=f"The parts are done: {counts}.")
    unpark(parent)
