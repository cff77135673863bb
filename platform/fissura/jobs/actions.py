"""Starting, stopping and rescuing jobs."""

import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import transaction
from django.utils import timezone

from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.jobs.models import Job, JobQuerySet, Queue, State
from fissura.jobs.running import HEARTBEAT_S, Run, Superseded, run_job

SILENCE = timedelta(seconds=10 * HEARTBEAT_S)
MAX_CRASHES = 3


def new_job(
    function: str,
    *,
    title: str,
    queue: Queue,
    owner: User | None,
    subject: str = "",
    file: str = "",
    **arguments: Any,
) -> Job:
    """A job that calls `function(run, **arguments)`. Pass it to `wake` or to `run_inline`."""
    return Job.objects.create(
        function=function,
        title=title,
        queue=queue,
        owner=owner,
        subject=subject,
        file=file,
        arguments=arguments,
    )


def wake(job: Job) -> Job:
    """Tell a worker, once the job is committed. If the message is lost, the sweep repeats it."""
    from fissura.celery import app  # Slow to import, and most commands send nothing.

    send = partial(app.send_task, "fissura.run_job", [job.pk], queue=job.queue)
    transaction.on_commit(lambda: send(), robust=True)
    return job


def run_inline(job: Job, echo: Callable[[str], None] | None = None) -> Job:
    """Run the job in this process, passing its log to `echo`, and refuse unless it succeeds."""
    try:
        run_job(job.pk, echo=echo)
    except KeyboardInterrupt:
        cancel(job)
    job.refresh_from_db()
    if job.state != State.DONE:
        raise Refused(job.message)
    return job


def give_way(run: Run) -> None:
    """If another job is waiting for this worker, stop and queue behind it. The job must resume."""
    if Job.objects.filter(queue=run.job.queue, state=State.QUEUED).exists():
        with run.writing(state=State.QUEUED):
            wake(run.job)
        raise Superseded


def wait_for(job: Job, *, seconds: float) -> Job:
    deadline = time.monotonic() + seconds
    while job.unfinished and time.monotonic() < deadline:
        time.sleep(0.015)
        job.refresh_from_db()
    return job


@transaction.atomic
def cancel(job: Job) -> None:
    """A running attempt stops at its next write, which is refused."""
    changes = {"state": State.CANCELLED, "message": "Cancelled.", "ended_at": timezone.now()}
    if Job.objects.unfinished().filter(pk=job.pk).update(**changes):
        job.log.create(text="Cancelled.")


@transaction.atomic
def retry(job: Job) -> None:
    stopped = Job.objects.filter(pk=job.pk, state__in=[State.FAILED, State.CANCELLED])
    if stopped.update(state=State.QUEUED, crashes=0, message="", ended_at=None):
        job.log.create(text="Queued again.")
        wake(job)


@transaction.atomic
def rescue(jobs: JobQuerySet, cause: str, *, crashed: bool = True) -> None:
    """Queue again those of the jobs that are running, because their worker has gone."""
    for job in jobs.filter(state=State.RUNNING).select_for_update():
        job.crashes += crashed
        job.heard_at = timezone.now()
        if job.crashes < MAX_CRASHES:
            job.state, job.message = State.QUEUED, f"{cause} The job will resume."
            wake(job)
        else:
            job.state, job.ended_at = State.FAILED, timezone.now()
            job.message = f"{cause} The job has been cut off {job.crashes} times, and was given up."
        job.save()
        job.log.create(text=job.message)


def sweep() -> None:
    """Rescue the jobs whose heartbeat has stopped, and wake a worker for those that nobody took."""
    silent = Job.objects.unfinished().filter(heard_at__lt=timezone.now() - SILENCE)
    if not silent.exists():
        return
    rescue(silent, "Its worker stopped answering.")
    for job in silent.filter(state=State.QUEUED):
        if silent.filter(pk=job.pk).update(heard_at=timezone.now()):
            wake(job)
