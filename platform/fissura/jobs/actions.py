"""Starting, stopping and rescuing jobs."""

import logging
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone

from fissura.accounts.models import User
from fissura.errors import Refused
from fissura.jobs.models import STOPPED, Job, JobQuerySet, Queue, State
from fissura.jobs.running import HEARTBEAT_S, run_job

SILENCE = timedelta(seconds=10 * HEARTBEAT_S)
MAX_CRASHES = 3

logger = logging.getLogger(__name__)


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
    """Tell a worker, once the job is committed. If the message is lost, housekeeping repeats it."""
    transaction.on_commit(lambda: wake_queue(job.queue), robust=True)
    return job


def wake_queue(queue: str) -> None:
    from kombu.exceptions import OperationalError  # Slow to import, and most commands send nothing.

    from fissura.celery import app

    try:
        app.send_task("fissura.run_waiting", [queue], queue=queue)
    except (OperationalError, OSError) as error:
        logger.warning("No worker could be woken, so the job will start late: %s", error)


def run_inline(job: Job, echo: Callable[[str], None] | None = None) -> Job:
    """Run the job in this process, passing its log to `echo`, and refuse unless it succeeds."""
    try:
        see_through(job, echo)
    except KeyboardInterrupt:
        cancel(job)
    job.refresh_from_db()
    if job.state != State.DONE:
        raise Refused(job.message)
    return job


def see_through(job: Job, echo: Callable[[str], None] | None = None) -> None:
    """Run the job and its parts here until it ends. What a worker takes first is waited for."""
    family = Job.objects.filter(Q(pk=job.pk) | Q(parent=job))
    while Job.objects.unfinished().filter(pk=job.pk).exists():
        if waiting := family.waiting().first():
            run_job(waiting.pk, echo=echo)
        else:
            sweep()
            time.sleep(0.1)


def wait_for(job: Job, *, seconds: float) -> Job:
    deadline = time.monotonic() + seconds
    while job.unfinished and time.monotonic() < deadline:
        time.sleep(0.015)
        job.refresh_from_db()
    return job


def cancel(job: Job) -> None:
    """A running attempt stops at its next write, which is refused."""
    Job.objects.filter(pk=job.parent_id or job.pk).stop(State.CANCELLED, "Cancelled.")


@transaction.atomic
def retry(job: Job) -> None:
    """A job that had fanned out queues its unfinished parts when it comes to them again."""
    stopped = Job.objects.filter(pk=job.pk, state__in=STOPPED)
    if stopped.update(state=State.QUEUED, crashes=0, message="", heard_at=Now(), ended_at=None):
        job.log.create(text="Queued again.")
        wake(job)


def unpark(job: Job) -> None:
    """Its function runs again from the top."""
    parked = Job.objects.filter(pk=job.pk, state=State.PARKED)
    if parked.update(state=State.QUEUED, message="", heard_at=timezone.now()):
        wake(job)


def rescue(jobs: JobQuerySet, cause: str, *, crashed: bool = True) -> None:
    """Queue again those of the jobs that are running, because their worker has gone."""
    running = jobs.filter(state=State.RUNNING)
    for found in running.all():
        with transaction.atomic():
            found.lock_parent()
            for job in running.filter(pk=found.pk).locked():
                job.crashes += crashed
                _resume_or_give_up(job, cause)


def _resume_or_give_up(job: Job, cause: str) -> None:
    job.state, job.heard_at = State.QUEUED, timezone.now()
    job.message = f"{cause} The job will resume."
    job.save()
    if job.crashes < MAX_CRASHES:
        job.log.create(text=job.message)
        wake(job)
    else:
        job.fail(f"{cause} The job has been cut off {job.crashes} times, and was given up.")


def sweep() -> None:
    """Rescue the jobs whose heartbeat has stopped. Only the database's clock counts."""
    silent = Job.objects.filter(state=State.RUNNING, heard_at__lt=Now() - SILENCE)
    if silent.exists():
        with transaction.atomic():  # A job that holds its row is committing, and cannot beat.
            free = [job.pk for job in silent.select_for_update(skip_locked=True, no_key=True)]
        rescue(silent.filter(pk__in=free), "Its worker stopped answering.")
